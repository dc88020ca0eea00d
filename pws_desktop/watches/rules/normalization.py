"""Strip volatile parts (ages, timestamps, tracking parameters) from texts and URLs."""

import re
from functools import lru_cache

from pws_desktop.core.url import Url
from pws_desktop.scraping.url_sanitizer import strip_session

_UNIT = (
    r"(?:sec(?:ond)?s?|min(?:ute|uto|uti|uut)?[sn]?|h(?:ou)?rs?|days?|w(?:ee)?ks?|mo(?:nth)?s?"
    r"|y(?:ea)?rs?|sek(?:unden?)?|stunden?|std|tag(?:en)?|wochen?|monat(?:en)?|jahr(?:en)?"
    r"|seconde[sn]?|heures?|jours?|semaines?|mois|ans?|segundos?|horas?|d[ií]as?|semanas?"
    r"|m[eê]s(?:es|e|i)?|a[ñn]os?|second[oi]|or[ae]|giorn[oi]|settiman[ae]|ann[oi]|uur|dag(?:en)?"
    r"|we+k(?:en)?|maand(?:en)?|jaar|(?:сек|мин|час|дн|ден|недел|месяц|год|лет)[а-я]*|[smhdwyj])"
)
_QUANTITY_WORD = (
    r"an?|one|two|three|a few|a couple of|several|eine[mr]|wenigen|un[ae']?|quelques|uma?|een"
)
_DURATION = (
    rf"(?:(?:\d{{1,4}}\+? ?|(?:{_QUANTITY_WORD}) ){_UNIT}\b\.?(?:,? (?:and )?(?=\d))?){{1,3}}"
)
_APPROXIMATION = r"(?:(?:about|over|almost|less than|more than|etwa|environ|cerca de) )?"
_PREPOSITION = r"(?:at|on|um|am|à|le|a las|el|às|alle|om)"
_TIME = (
    r"(?:\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?|\d\d? ?[ap]\.?m\b\.?)"
    r"(?: ?(?:uhr|z|utc|gmt|[ecmp][sd]?t|ces?t|[bij]st)\b)?(?: ?[+-]\d\d:?\d\d)?"
)
_MONTH = (
    r"(?:jan(?:uary?|vier|v)?|feb(?:ruary?|rero)?|mar(?:ch|s|zo)?|apr(?:il)?|ma[yi]o?|jun[eio]{0,2}"
    r"|jul[yio]{0,2}|aug(?:ust)?|sep(?:t|ti?emb(?:er|re))?|o[ck]t(?:ober|[ou]bre)?"
    r"|no(?:v|vi?emb(?:er|re))|d[eéi][cz](?:i?emb(?:er|re))?|märz|février|avril|juin|juillet|août"
    r"|enero|abril|agosto)\b\.?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
_RELATIVE_DAY = r"(?:today|yesterday|heute|gestern|aujourd['’]hui|hoy|ayer|oggi|ieri|hoje|ontem)\b"
_DATE = (
    rf"(?:{_WEEKDAY},? )?(?:\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}"
    rf"|(?:\d\d?(?:st|nd|rd|th|er|\.)? (?:of |de )?{_MONTH}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?(?![\d:]))"
    rf"(?:,? (?:de )?[12]\d{{3}}\b)?)|{_RELATIVE_DAY}|{_WEEKDAY}"
)
_DATE_TIME_SEPARATOR = rf"(?:t|,? (?:{_PREPOSITION} |[-–·|] )?)"
_DATE_TIME = (
    rf"(?:(?:{_DATE})(?:{_DATE_TIME_SEPARATOR}{_TIME})?"
    rf"|{_TIME}(?:{_DATE_TIME_SEPARATOR}(?:{_DATE}))?)"
)
_AGE = (
    rf"{_APPROXIMATION}(?:{_DURATION}|moments|seconds) (?:ago|fa|geleden|atrás|назад)\b"
    rf"|(?:vor|il y a|hace|há) {_APPROXIMATION}{_DURATION}"
    r"|(?:just now|a moment ago|gerade eben|soeben|à l['’]instant|ahora mismo|только что)\b"
)
_UNSPACED_AGE = (
    r"\d{1,4} ?(?:秒|分[钟鐘]?|小[时時]|時間|[天日]|[周週]間?|분|시간|일) ?[前전]|刚刚|たった今"
)
_TIMESTAMP_LABEL = (
    r"(?:last )?(?:updated?|modified|refreshed|checked|generated|retrieved|fetched|rendered|synced"
    r"|posted|published)|as (?:of|at)|(?:current|server|local) time|time now|timestamp|today is"
    r"|(?:zuletzt )?aktualisiert|stand(?=:)|mise? à jour|actualisé|actualizad[oa]|actualización"
    r"|atualizad[oa]|aggiornato|bijgewerkt|обновлено|更新(?:时间|日時|于)?"
)
_PRECISE_TIME = (
    rf"(?:(?:{_DATE}){_DATE_TIME_SEPARATOR})?(?=\d\d?:\d\d:\d\d){_TIME}(?:{_DATE_TIME_SEPARATOR}(?:{_DATE}))?"
    rf"|\d{{4}}-\d\d-\d\dt{_TIME}"
)
_AGES = (
    rf"\b(?:(?:{_TIMESTAMP_LABEL}):? )?(?:{_AGE})|{_UNSPACED_AGE}"
    # Match "today" only when it stands alone; inside a sentence it is content.
    rf"|(?:^|(?<=[·|•(,–-] )|(?<=\()){_RELATIVE_DAY}(?= ?(?:$|[·|•)]))"
    rf"|\b(?:yesterday|gestern|ayer){_DATE_TIME_SEPARATOR}{_TIME}"
)
_TIMESTAMPS = (
    rf"\b(?:{_TIMESTAMP_LABEL}) ?[:：]? ?(?:{_PREPOSITION} )?{_DATE_TIME}|\b(?:{_PRECISE_TIME})"
    r"|\b(?:generated|rendered|served) in [\d.,]+ ?(?:ms|s|sec(?:ond)?s?)\b"
)
# A cheap test that lets most texts skip the long patterns.
_PREFILTER = re.compile(
    r"\d[:h]\d\d|ago\b|\b(?:fa|vor|hace|há|now|as of|as at|stand)\b|il y a|geleden|atrás|eben"
    r"|instant|ahora|day|heute|gestern|hui|ho[yj]|ayer|oggi|ieri|ontem|date|ed\b|time|ktualis"
    r"|jour|tuali[sz]|aggiorn|bijgew|[а-я前전刚今更]"
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_DANGLING_SEPARATORS = re.compile(r"[ ,·|•–(-]{0,4}\0[\0 ,.·|•)]*")
_AGE_HEADING = rf"(?:{_TIMESTAMP_LABEL}|age|last (?:seen|activity|active))(?: {_PREPOSITION})?:?"
_VOLATILE_PARAMETER = re.compile(
    r"(?:_|cb|cache\w*|nocache|r(?:a?nd|andom)|ts|timestamp|ref(?:err?er|_\w*)?|src|source|from|via"
    r"|pos(?:ition)?|rank|sr|qid|spm|trk\w*|track\w*|cmp|campaign\w*|[\w-]*token|sig(?:nature)?"
    r"|(?:click|request|req|impression|search|visit(?:or)?)[_-]?id|expires|x-amz-[\w-]+|p[df]_rd_\w+"
    r")=.*|(?:t|v|time)=1\d{9}(?:\d{3})?",
    re.IGNORECASE,
)


def normalize_whitespace(text: str) -> str:
    return " ".join((text if text.isascii() else _INVISIBLE.sub("", text)).split())


def strip_ages(text: str) -> str:
    return _strip_pattern(_AGES, normalize_whitespace(text))


def strip_timestamps(text: str) -> str:
    """Remove relative ages and page generation timestamps from `text`."""
    return _strip_pattern(f"{_AGES}|{_TIMESTAMPS}", normalize_whitespace(text))


def is_time_expression(text: str) -> bool:
    """Return whether all of `text` is a date, a time or a duration."""
    return _compile_pattern(f"{_DATE_TIME}|{_DURATION}").fullmatch(text) is not None


def is_age_heading(heading: str) -> bool:
    return _compile_pattern(_AGE_HEADING).fullmatch(heading.replace("_", " ")) is not None


def normalize_link(url: Url | None) -> str:
    """Return `url` without its scheme and its session, tracking and position parameters."""
    if url is None:
        return ""
    if any(character in url.href for character in "?;(%#"):
        href = strip_session(url)
        location, _separator, query = Url(href, href).key.partition("?")
        parameters = sorted(
            pair for pair in query.split("&") if pair and not _VOLATILE_PARAMETER.fullmatch(pair)
        )
        # Keep the fragment: it distinguishes the entries of a single-page list.
        fragment = "" if "=" in url.fragment else url.fragment
        normalized = (
            location
            + ("?" + "&".join(parameters) if parameters else "")
            + (fragment and f"#{fragment}")
        )
    else:
        normalized = url.href
    return normalized.partition("://")[2].partition("/ref=")[0]


def _strip_pattern(pattern: str, text: str) -> str:
    if not _PREFILTER.search(text.lower()):
        return text
    marked, count = _compile_pattern(pattern).subn("\0", text)
    return _DANGLING_SEPARATORS.sub(" ", marked).strip() if count else text


@lru_cache
def _compile_pattern(source: str) -> re.Pattern[str]:
    """Compile lazily: these patterns together take longer than CLI start-up."""
    return re.compile(source, re.IGNORECASE)
