"""What a column's name says about it, where its values alone cannot settle the matter."""

import re
import unicodedata

_SITE = (
    r"mine|colliery|pit|quarry|face|longwall|heading|roadway|panel|tunnel|borehole|drillhole|well"
    r"|site|location|project|source|reference|ref|author|paper|study|lab|laboratory"
    r"|zeche|grube|bergwerk|streb|quelle|mina|fuente|fonte|miniera|kopalnia|ściana|źródło|důl"
    r"|ocak|maden|tambang|mỏ|шахта|рудник|лава|забой|источник"
)
_SITE_CHINESE = (
    "矿|礦|矿井|矿区|矿山|工作面|掘进面|采面|采区|巷|巷道|隧道|钻孔|地点|来源|出处|文献|工程|炭鉱"
)
_CODE = r"no|nr|num|number|id|code|name|nom|nombre|номер"
_CODE_CHINESE = "名|名称|号|编号|代号|代码|编码"
_QUALIFIER = r"coal|working|data|literature|test|sampling|case"

_SITE_NAME = re.compile(
    rf"(({_CODE})( of| de| del| du)? )?(({_QUALIFIER}) )?({_SITE})s?( ?({_CODE}))?"
    rf"|(所属|所在|数据|参考|样本|取样|采样|测试|掘进|回采|采煤|煤)?({_SITE_CHINESE})({_CODE_CHINESE})?"
)
_SITE_LABEL = re.compile(
    r"\b(mine|colliery|quarry|zeche|grube|mina|kopalnia|kwk|шахта|et al)\b"
    r"|(矿|礦)$|\d.*(工作面|巷)$|\b(longwall|panel) \d"
)
_REMARKS = re.compile(
    r"(.* )?(remarks?|notes?|comments?|bemerkung(en)?|anmerkung(en)?|remarques?|observaci(ón|ones)"
    r"|observaç(ão|ões)|uwagi|poznámka|açıklama|keterangan|ghi chú|примечани[ея])"
    r"|.*(备注|備註|備考|附注|비고)|(情况)?说明"
)
_CHAINAGE = re.compile(r"\b(chainage|stationing|kilometrierung|пикет)\b|里程|桩号")
_RUNNING_TOTAL = re.compile(r"\b(cumulative|advance|position|elapsed)\b|累计|进尺|位置")
_INDEX_GAS = re.compile(
    r"(?<![a-z])(co|h2|c[23]h[2468])(?![a-z0-9])|ethylene|acetylene|ethane|propane|monoxide"
    r"|[乙丙][烯炔烷]|一氧化碳"
)
_HEAT_OR_DEPTH = re.compile(r"\b(temp|temperature|depth|distance to)\b|温|埋深|采深|距断层|距构造")
_GEOLOGY = re.compile(r"\b(faults?|dykes?|dikes?|folds?|intrusions?|soft)\b|断层|落差|构造|褶|软")
_AFTERMATH = re.compile(
    r"\b(injur|fatalit|casualt|deaths|rescue|evacuat|eject|downtime)|伤亡|受伤|死亡|救[援护]|撤人|抛出"
)
_DATE_PARTS = {
    "year": "year|年份?|jahr|año",
    "month": "month|月份?|monat|mes",
    "day": "day|日|tag|día",
}


def names_sites(name: str) -> bool:
    """Whether a header such as `Mine No` or `工作面`, but not `face length`, names places."""
    return bool(_SITE_NAME.fullmatch(_words(name)))


def is_site(label: str) -> bool:
    """Whether a cell such as `Mine B` or `三号矿` names a place or a publication."""
    return bool(_SITE_LABEL.search(_words(label)))


def names_remarks(name: str) -> bool:
    return bool(_REMARKS.fullmatch(_words(name)))


def names_chainage(name: str) -> bool:
    return bool(_CHAINAGE.search(_words(name)))


def names_running_total(name: str) -> bool:
    return bool(_RUNNING_TOTAL.search(_words(name)))


def names_index_gas(name: str) -> bool:
    """These gases are absent until coal heats, so they warn by looking like an aftermath."""
    return bool(_INDEX_GAS.search(_words(name)))


def names_geology(name: str) -> bool:
    """A fault's throw is zero where there is no fault, and so may be in nearly every safe row."""
    return bool(_GEOLOGY.search(_words(name)))


def names_aftermath(name: str) -> bool:
    return bool(_AFTERMATH.search(_words(name)))


def date_part(name: str) -> str | None:
    """Which of year, month and day the header is, if any."""
    return next((k for k, words in _DATE_PARTS.items() if re.fullmatch(words, _words(name))), None)


def names_rising_hazard(name: str) -> bool:
    """Whether the quantity is a hazard in itself when it moves one way day after day."""
    return names_index_gas(name) or bool(_HEAT_OR_DEPTH.search(_words(name)))


def _words(name: str) -> str:
    """In lower case, with one space between words however they were joined."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", " ", spaced).casefold().strip()
