"""What any stored model may name. `own_parts` says how a workspace or a caller adds to it."""

from importlib import import_module
from typing import Any

# Stored name -> where the class lives today. Files hold the stored names, so a name never changes
# and its line is never removed: when a class moves or is renamed, only the path follows.
OURS = {
    "HazardModel": "minerisk.recipes.model.HazardModel",
    "TrainingRange": "minerisk.recipes.training_range.TrainingRange",
    "Preparation": "minerisk.recipes.preparation.Preparation",
    "CategoryEncoder": "minerisk.recipes.preparation.CategoryEncoder",
    "Blend": "minerisk.recipes.blend.Blend",
    "Part": "minerisk.recipes.blend.FittedMember",
    "Calibration": "minerisk.recipes.calibration.Calibration",
    "ClassSets": "minerisk.recipes.conformal.ClassSets",
    "Intervals": "minerisk.recipes.conformal.Intervals",
    "DecisionRule": "minerisk.recipes.decision.DecisionRule",
    "Forest": "minerisk.trees.Forest",
    "Trees": "minerisk.trees.Trees",
    "RidgeRegressor": "minerisk.models.linear.RidgeRegressor",
    "DiscriminantClassifier": "minerisk.models.linear.DiscriminantClassifier",
    "OrdinalClassifier": "minerisk.models.linear.OrdinalClassifier",
    "GaussianProcessClassifier": "minerisk.models.gaussian_process.GaussianProcessClassifier",
    "GaussianProcessRegressor": "minerisk.models.gaussian_process.GaussianProcessRegressor",
    "LogScale": "minerisk.recipes.log_scale.LogScale",
    "BlendCalibration": "minerisk.recipes.calibration.BlendCalibration",
    "ForestClassifier": "minerisk.models.forest.ForestClassifier",
    "ForestRegressor": "minerisk.models.forest.ForestRegressor",
    "Series": "minerisk.tables.series.Series",
    "SeriesModel": "minerisk.recipes.series.model.SeriesModel",
    "ChangePreparation": "minerisk.recipes.series.changes.ChangePreparation",
    "Margins": "minerisk.recipes.series.margins.Margins",
    "Habits": "minerisk.recipes.series.habits.Habits",
    "Schema": "minerisk.tables.schema.Schema",
    "Limit": "minerisk.tables.limits.Limit",
    "ThresholdClassifier": "minerisk.models.threshold.ThresholdClassifier",
    "ThresholdRegressor": "minerisk.models.threshold.ThresholdRegressor",
    "GapSampler": "minerisk.impute.draws.GapSampler",
    "Normal": "minerisk.impute.normal.Normal",
    "ColumnSummary": "minerisk.impute.base.ColumnSummary",
    "MCMCImputer": "minerisk.impute.MCMCImputer",
    "GreyRelationalSelector": "minerisk.features.GreyRelationalSelector",
    "ForestImputer": "minerisk.impute.ForestImputer",
    "NeighbourImputer": "minerisk.impute.NeighbourImputer",
    "BPClassifier": "minerisk.models.BPClassifier",
    "BPRegressor": "minerisk.models.BPRegressor",
    "RBFClassifier": "minerisk.models.RBFClassifier",
    "RBFRegressor": "minerisk.models.RBFRegressor",
    "LSTMClassifier": "minerisk.models.LSTMClassifier",
    "LSTMRegressor": "minerisk.models.LSTMRegressor",
    "SiteModel": "minerisk.risk.model.SiteModel",
    "TopsisScorer": "minerisk.risk.TopsisScorer",
}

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
