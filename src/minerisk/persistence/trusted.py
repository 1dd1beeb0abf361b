"""What any stored model may name. `own_parts` says how a workspace or a caller adds to it."""

from importlib import import_module
from typing import Any


def _paths(names_by_module: dict[str, str]) -> dict[str, str]:
    return {
        name: f"minerisk.{module}.{name}"
        for module, names in names_by_module.items()
        for name in names.split()
    }


# Files hold these names, so a class may move to another module but keeps its name. A record's
# fields are the format: a new one needs a default, and any other change needs a new version.
RECORDS = _paths(
    {
        "recipes.model": "HazardModel",
        "recipes.training_range": "TrainingRange",
        "recipes.preparation": "OneHot Preparation",
        "recipes.blend": "Blend FittedMember",
        "recipes.calibration": "BlendCalibration Calibration",
        "recipes.conformal": "ClassSets Intervals",
        "recipes.decision": "DecisionRule",
        "recipes.log_scale": "LogScale",
        "recipes.series.model": "SeriesModel",
        "recipes.series.changes": "ChangePreparation",
        "recipes.series.margins": "Margins",
        "recipes.series.habits": "Habits",
        "tables.schema": "Schema",
        "tables.series": "Series",
        "tables.limits": "Limit",
        "risk.model": "SiteModel",
        "risk.closeness": "Topsis",
        "risk.scale": "Scale",
        "trees": "Trees",
        "inference.functions": "Forest KernelExpansion Linear OneVsOne Smoothed Softmax Steps",
        "inference.networks": "TrainedNetwork",
        "inference.fills": "Completions ConstantFill ForestFill NeighbourFill NormalFill",
        "inference.columns": "ColumnSummary",
        "inference.normal": "Normal",
        "inference.tied": "TiedFill TiedRegressor TiedScores",
    }
)
# Stored only inside a user's own estimator, such as a pipeline.
_ESTIMATORS = _paths(
    {
        "models": """BPClassifier BPRegressor LSTMClassifier LSTMRegressor RBFClassifier
            RBFRegressor""",
        "models.forest": "ForestClassifier ForestRegressor",
        "models.gaussian_process": "GaussianProcessClassifier GaussianProcessRegressor",
        "models.linear": "DiscriminantClassifier OrdinalClassifier RidgeRegressor",
        "models.threshold": "ThresholdClassifier ThresholdRegressor",
        "impute": "ForestImputer GapSampler MCMCImputer NeighbourImputer",
        "features": "GreyRelationalSelector",
    }
)
OURS = RECORDS | _ESTIMATORS

# Stored as "sklearn.NAME". The private modules hold the parts that fitting adds.
_SCIKIT_LEARN = {
    "_loss._loss": """CyAbsoluteError CyExponentialLoss CyHalfBinomialLoss CyHalfGammaLoss
        CyHalfMultinomialLoss CyHalfPoissonLoss CyHalfSquaredError CyHalfTweedieLoss
        CyHalfTweedieLossIdentity CyHuberLoss CyPinballLoss""",
    "_loss.link": "HalfLogitLink IdentityLink Interval LogLink LogitLink MultinomialLogit",
    "_loss.loss": """AbsoluteError ExponentialLoss HalfBinomialLoss HalfGammaLoss
        HalfMultinomialLoss HalfPoissonLoss HalfSquaredError HalfTweedieLoss
        HalfTweedieLossIdentity HuberLoss PinballLoss""",
    "calibration": """CalibratedClassifierCV _CalibratedClassifier _SigmoidCalibration
        _TemperatureScaling""",
    "compose": "ColumnTransformer TransformedTargetRegressor",
    "covariance": "EmpiricalCovariance LedoitWolf OAS ShrunkCovariance",
    "cross_decomposition": "PLSRegression",
    "decomposition": "FactorAnalysis FastICA KernelPCA PCA TruncatedSVD",
    "discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "dummy": "DummyClassifier DummyRegressor",
    "ensemble": """AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor
        ExtraTreesClassifier ExtraTreesRegressor GradientBoostingClassifier
        GradientBoostingRegressor HistGradientBoostingClassifier HistGradientBoostingRegressor
        RandomForestClassifier RandomForestRegressor StackingClassifier StackingRegressor
        VotingClassifier VotingRegressor""",
    "ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "feature_selection": """RFE SelectFromModel SelectKBest SelectPercentile VarianceThreshold
        f_classif f_regression mutual_info_classif mutual_info_regression""",
    "gaussian_process": "GaussianProcessClassifier GaussianProcessRegressor",
    "gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "gaussian_process.kernels": """ConstantKernel DotProduct ExpSineSquared Exponentiation Matern
        Product RBF RationalQuadratic Sum WhiteKernel""",
    "impute": "KNNImputer MissingIndicator SimpleImputer",
    "impute._iterative": "IterativeImputer _ImputerTriplet",
    "isotonic": "IsotonicRegression",
    "kernel_approximation": "Nystroem RBFSampler",
    "kernel_ridge": "KernelRidge",
    "linear_model": """ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor
        HuberRegressor Lars LarsCV Lasso LassoCV LassoLars LassoLarsCV LassoLarsIC LinearRegression
        LogisticRegression LogisticRegressionCV OrthogonalMatchingPursuit
        OrthogonalMatchingPursuitCV Perceptron PoissonRegressor QuantileRegressor RANSACRegressor
        Ridge RidgeCV RidgeClassifier RidgeClassifierCV SGDClassifier SGDRegressor
        TheilSenRegressor TweedieRegressor""",
    "linear_model._sgd_fast": "EpsilonInsensitive Hinge ModifiedHuber SquaredHinge",
    "metrics._dist_metrics": """ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64
        MinkowskiDistance64""",
    "model_selection": "KFold StratifiedKFold",
    "multiclass": "OneVsOneClassifier OneVsRestClassifier _ConstantPredictor",
    "naive_bayes": "BernoulliNB ComplementNB GaussianNB MultinomialNB",
    "neighbors": """BallTree KDTree KNeighborsClassifier KNeighborsRegressor NearestCentroid
        RadiusNeighborsClassifier RadiusNeighborsRegressor""",
    "neural_network": "MLPClassifier MLPRegressor",
    "neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "pipeline": "FeatureUnion Pipeline",
    "preprocessing": """FunctionTransformer KernelCenterer LabelBinarizer LabelEncoder MaxAbsScaler
        MinMaxScaler Normalizer OneHotEncoder OrdinalEncoder PolynomialFeatures PowerTransformer
        QuantileTransformer RobustScaler StandardScaler""",
    "svm": "LinearSVC LinearSVR NuSVC NuSVR SVC SVR",
    "tree": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor",
    "tree._tree": "Tree",
    "utils": "Bunch",
}
_NUMPY = "bool exp expm1 float32 float64 int32 int64 log log1p sqrt square"

LIBRARIES = {
    **{
        f"sklearn.{name}": f"sklearn.{module}.{name}"
        for module, names in _SCIKIT_LEARN.items()
        for name in names.split()
    },
    **{f"numpy.{name}": f"numpy.{name}" for name in _NUMPY.split()},
    **{f"numpy.{name}": f"numpy.random.{name}" for name in ("MT19937", "PCG64")},
}


def resolve(stored_name: str) -> Any | None:
    """The class or function behind a stored name, imported now; None if it is not listed."""
    path = OURS.get(stored_name) or LIBRARIES.get(stored_name)
    if path is None:
        return None
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def stored_name(thing: Any) -> str | None:
    """The name under which a class or function is listed, or None."""
    ending = f".{getattr(thing, '__name__', '')}"
    return next(
        (
            name
            for name, path in (OURS | LIBRARIES).items()
            if path.endswith(ending) and resolve(name) is thing
        ),
        None,
    )
