from .api.assess import assess as assess
from .api.assess import permutation_importance as permutation_importance
from .api.experiments import compare as compare
from .api.experiments import evaluate as evaluate
from .api.experiments import sweep as sweep
from .api.train import train as train
from .api.train import train_and_score as train_and_score
from .api.warm_up import warm_up as warm_up
from .core.errors import HornbeamError as HornbeamError
from .core.errors import HornbeamWarning as HornbeamWarning
from .core.errors import InputError as InputError
from .core.errors import ModelFileError as ModelFileError
from .estimators.logistic import LogisticRegression as LogisticRegression
from .estimators.steps import DummyEncoder as DummyEncoder
from .estimators.steps import GroupMedianImputer as GroupMedianImputer
from .estimators.steps import MeanImputer as MeanImputer
from .estimators.steps import MostFrequentImputer as MostFrequentImputer
from .estimators.steps import Standardizer as Standardizer
from .estimators.trees import DecisionTreeClassifier as DecisionTreeClassifier
from .estimators.trees import RandomForestClassifier as RandomForestClassifier
from .model import Model as Model
from .render.report import figures as figures
from .render.report import write_report as write_report
from .store import load as load
from .store import save as save
from .tables.read import read_table as read_table

__version__: str
