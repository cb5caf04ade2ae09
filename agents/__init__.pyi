from .api.answer_key import AnswerKey as AnswerKey
from .api.policies import as_policy as as_policy
from .api.policies import load_policy as load_policy
from .api.scoring import evaluate as evaluate
from .api.scoring import exact_win_rate as exact_win_rate
from .api.scoring import exploitability as exploitability
from .api.scoring import nash_conv as nash_conv
from .api.values import true_values as true_values
from .comparing.api import compare as compare
from .comparing.api import tournament as tournament
from .comparing.tournament import Tournament as Tournament
from .exact.values import TrueValues as TrueValues
from .explaining.api import explain as explain
from .explaining.lessons import Explanation as Explanation
from .learning.settings import Settings as Settings
from .learning.training import TrainedRun as TrainedRun
from .learning.training import train as train
from .learning.vec_env import ChaseVecEnv as ChaseVecEnv
from .mdp.env import TabularEnv as TabularEnv
from .recording.recorder import Recorder as Recorder
from .report.report import Report as Report
from .report.report import make_report as make_report
from .scoring.limits import TooLargeError as TooLargeError
from .scoring.scores import Comparison as Comparison
from .scoring.scores import Result as Result
from .scoring.scores import Score as Score

__version__: str
