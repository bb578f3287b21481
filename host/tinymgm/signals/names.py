"""What a column's name says about it, in the languages and spellings of common tools."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tinymgm.signals.recording import AXES

_TIME = (
    r"\b(t|ts|timestamps?|datetime|dates?|datum|fecha|epoch|elapsed|seconds|secs?|millis|micros|nanos|uptime|unix|utc"
    r"|time|zeit|zeitstempel|uhrzeit|temps|tiempo|tempo|tijd|tid|czas|cas|aika|ido|zaman|hora|heure|время|χρονος)\b"
    r"|^(s|ms|us|ns|day|month|year)$|^(dt|delta|interval)( [mun]?s)?$|时间|時間|時刻|日期|시간"
)
_ROLES = {
    "label": r"^((activity|class|gesture) )?(labels?|class|activity|gesture)( name| id)?$"
    r"|^(etikett|etiqueta|etiquette|etichetta|标签|clase|classe|klasse|gesto|geste)$"
    r"|^(actividad|activite|aktivitat|attivita)$",
    "subject": r"^(subject|person|participant|user|proband|sujet|sujeto)( ?id| name)?$",
    "take": r"^(recording|trial|session|take|series|segment)( ?id)?$",
    "sensor": r"^sensor( ?type| name)?$",
    "index": r"^(index|idx|id|n|no|nr|row|step|samples?|counter|seq|frame|unnamed \d+)( ?(no|number|index|id))?$",
}
# The first match wins, so that "linear acceleration" and "angular acceleration" are not taken for acceleration.
_SENSORS = {
    "gyroscope": r"gyr|giro|rotation ?rate|angular|drehrate|winkel|陀螺|гироскоп|^(g|w|as)$",
    "gravity": r"^(motion )?(grav\w*|schwerkraft)( (m?g|m/? ?s ?2))?$",
    "other": r"mag|orient|angle|euler|quat|rotation|veloc|posit|^(m|b|h|q)$",
    "linear": r"\blin|\buser ?acc|\bbody ?acc|\bfree ?acc|(without|ohne|sans|sin|no) (g\b|grav)|线性|線形|линейн",
    "acceleration": r"acc|acel|beschleunig|versnell|zrychl|przysp|ускорен|加速|가속|g ?force|^(a|g ?f)$",
}
_UNITS = {
    "m/s2": r"m ?/ ?s(ec)?(?![a-z])|\bm ?p?s ?(2|s)\b|м/с",
    "rad/s": r"\brad ?(/|p)? ?s|\brps\b",
    "mrad/s": r"\bmrad",
    "deg/s": r"\bdps\b|(\bdeg\w*|°) ?/? ?s",
    "mdeg/s": r"\bmdps\b",
    "mg": r"\bmg\b|\bmilli ?g\b",
    "g": r"\S.*\bg\b(?! ?f)",
    "counts": r"\b(counts?|lsb|adc)\b",
    "ns": r"\b(ns|nanos\w*)\b",
    "us": r"\b(us|μs|usec|micros\w*)\b",
    "ms": r"\b(ms|msec|millis\w*)\b|\bмс\b",
    "min": r"\bmin(utes)?\b",
    "s": r"\b(s|secs?|seconds?|sek\w*|с)\b|秒",
}
_BRACKETS = r"[(\[].*[)\]]"
_AXIS = (
    r"(?<![a-z])(?P<alone>[xyz])(?![a-z])"
    r"|\b(?:[abghmw]|g? ?f|acc\w*|gyro?|mag|lin\w*)(?P<last>[xyz])\b(?<!accuracy)(?<!max)"
    r"|\b(?P<first>[xyz])(?:acc\w*|gyro?|mag|axis)\b"
)


@dataclass(frozen=True)
class Meaning:
    role: str  # what the column holds: "time", "value" (a measurement) or a key of _ROLES
    unit: str | None = None
    axis: str | None = None
    vector: str = ""  # the name without its axis, shared by the three columns of one sensor
    sensor: str | None = None
    gravity: bool | None = None  # whether the name says that gravity is included


def words(name: str) -> str:
    """The name in lower case without accents, and with spaces between the parts of camelCase and snake_case."""
    name = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()
    return " ".join(re.sub(r"[_.:#\-]", " ", name).split())


def _first(patterns: dict[str, str], text: str) -> str | None:
    return next((key for key, pattern in patterns.items() if re.search(pattern, text)), None)


def sensor_named(name: str) -> str | None:
    return _first(_SENSORS, words(name))


@lru_cache(maxsize=1024)
def meaning(name: str) -> Meaning:
    text = words(name[:200])
    bare = re.sub(_BRACKETS, "", text).strip()
    if role := _first(_ROLES, bare):
        return Meaning(role)
    found = re.search(_AXIS, bare) or re.search(_AXIS, text)
    if not found:
        return Meaning("time" if re.search(_TIME, bare) else "value", _first(_UNITS, text))
    assert found.lastgroup
    start, end = found.span(found.lastgroup)
    vector = re.sub(r"\baxis\b", "", found.string[:start] + found.string[end:]).strip()
    unit = _first(_UNITS, re.sub(r"(without|ohne|sans|sin|with|mit) g\b", "", text))
    if unit in ("rad/s", "mrad/s", "deg/s", "mdeg/s"):
        sensor: str | None = "gyroscope"
    elif unit in ("g", "mg", "m/s2") and vector in ("", "g"):
        sensor = "acceleration"
    else:
        sensor = _first(_SENSORS, vector) or ("other" if re.search(r"\b[uμ]t\b|gauss", text) else None)
    gravity = False if sensor == "linear" else True if re.search(r"\btotal\b|\b(with|including) g", text) else None
    return Meaning("value", unit, found[found.lastgroup], vector, sensor, gravity)


def people_named(subjects: Sequence[str | None]) -> list[str | None]:
    """The people's names, each replaced by the first spelling of that person in the list.

    Names that differ only in case, accents, punctuation or leading zeros are one person.
    """
    spellings: dict[tuple[str, ...], str] = {}
    names = {}
    for subject in filter(None, dict.fromkeys(subjects)):
        text = re.sub(r"[\u0300-\u036f]|(?<=\d)\.0+$", "", unicodedata.normalize("NFKD", str(subject))).casefold()
        parts = re.findall(r"\d+|\D+", re.sub(r"(?<!\d)[\s_.\-]+|[\s_.\-]+(?!\d)", "", text))
        names[subject] = spellings.setdefault(tuple(part.lstrip("0") for part in parts), subject)
    return [names[subject] if subject else None for subject in subjects]


def acceleration_names(titles: Sequence[str]) -> list[str]:
    """The channel names for columns of acceleration. Three columns become x, y and z, in the order given.

    One or two columns are named by the axes in their titles, so that a model finds the same columns in other files.
    """
    if len(titles) == len(AXES):
        return list(AXES)
    axes = [meaning(title).axis or title for title in titles]
    return axes if len(set(axes)) == len(axes) else list(titles)
