"""Every built-in published score, by the name used in a study file and on the command line."""

from analysis.scores.base import Score
from analysis.scores.breast.npi import Nottingham
from analysis.scores.breast.predict21 import Predict21
from analysis.scores.cardiac.additive_euroscore import AdditiveEuroscore
from analysis.scores.cardiac.euroscore2 import Euroscore2
from analysis.scores.cardiac.logistic_euroscore import LogisticEuroscore
from analysis.scores.lung.bach import Bach
from analysis.scores.lung.hoggart import Hoggart
from analysis.scores.lung.pittsburgh import Pittsburgh
from analysis.scores.lung.plcom2012 import Plcom2012
from analysis.scores.lung.plcom2014 import Plcom2014

PUBLISHED: dict[str, Score] = {
    score.name: score
    for score in (
        Predict21(),
        Nottingham(),
        Bach(),
        Hoggart(),
        Pittsburgh(),
        Plcom2012(),
        Plcom2014(),
        LogisticEuroscore(),
        AdditiveEuroscore(),
        Euroscore2(),
    )
}
