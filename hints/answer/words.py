"""English words, reduced so that a question and its answer can be compared."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:\.\d+)*")
_IRREGULAR = dict(
    re.findall(
        r"(\w+):(\w+)",
        """
    began:begin begun:begin bought:buy brought:bring built:build came:come children:child chose:choose
    chosen:choose drove:drive fed:feed fell:fall found:find froze:freeze gave:give given:give got:get
    grew:grow held:hold kept:keep led:lead left:leave lost:lose made:make met:meet paid:pay ran:run
    rose:rise said:say sent:send sold:sell spent:spend spoke:speak taken:take taught:teach took:take
    threw:throw thrown:throw went:go won:win written:write wrote:write broke:break broken:break used:use
    uses:use using:use going:go goes:go owed:owe failure:fail delivery:deliver arrival:arrive
    departure:depart approval:approve renewal:renew expiry:expire payment:pay shipment:ship weight:weigh
    depth:deep length:long height:high licence:license colour:color colours:color successful:success
    successfully:success succeed:success succeeded:success daily:day monthly:month weekly:week
    founded:establish founder:establish founders:establish severity:severe
    """,
    )
)
_ENDING = re.compile(
    r"(?<=[a-z]{3})(?:ings?|ed|es|(?<![su])s)$|(?<=[a-z]{5})(?:ations?|ions?|ments?|ers?|ors?|ly)$"
)
_LAST = re.compile(r"(?<=[a-z]{3})(?:e|(?<=[a-z]{4})at)$|(?<=([bdglmnprt]))\1$")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOPWORDS = _set(
    """
    a about according also am an and any anyone anything are as at be been being but by can could d did do
    does for from had has have he her here him his how i if in into is it its just ll m many may me might
    much must my of on or our out please re s shall she should so some t than that the their them then
    there these they this those to up us ve was we were what when where whether which who whom whose why
    will with would you your
    """
)
NEGATIONS = re.compile(r"(?i)\b(?:no|not|never|none|non|neither|nor|without|cannot|unable|false)\b|n['’]t\b")


@cache
def stem(word: str) -> str:
    word = re.sub(r"(?<=[a-z]{2})ie[sd]$", "y", _IRREGULAR.get(word, word))
    return _LAST.sub("", _ENDING.sub("", word))


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return [word.lower() for word in _WORD.findall(text)]


def stems_of(text: str) -> list[str]:
    """With each pair of neighbours joined too, since "time out" is also written "timeout"."""
    words = words_of(text)
    neighbours = pairwise(words)
    pairs = (first + second for word, second in neighbours if second.isalpha() for first in _as_prefix(word))
    return [*(stem(word) for word in words if word not in STOPWORDS), *map(stem, pairs)]


def _as_prefix(word: str) -> tuple[str, ...]:
    return (word[:-1], word[:-2]) if word.endswith("ed") else (word,)


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


# A question uses these in passing. The answer may well not have them.
LIGHT = stems(
    """
    actual after all allow amount apply available be before big call called come contain current currently
    customer date day detail document done each email exact exactly expect file find first get give given
    go happen include information item kind last latest list log long mail main make mean mention message
    name named need new next note now number occur offer one page people per person place planned product
    project provide put receive report result run say scheduled see set show someone specified start state
    still issue suppose take tell text thing time total type use value want way work company article
    recent recently most overall final suggest propose involve
    return
    """
)
_ALIKE = """
price cost fee charge pay fare spend worth
total amount owe due balance bill invoice pay charge cost
deadline due cutoff
start begin open launch kick commence between
end finish close until expire through complete conclude
expire valid until lapse
arrive land deliver reach eta
depart leave takeoff
delay postpone move reschedule push defer slip
cancel scrap abort terminate
increase rise raise grow hike
decrease drop fall reduce cut lower
sender send sign
author write writer byline create post submit report
recipient receive addressee
copy cc
reply respond confirm rsvp answer response
contact reach call write
meeting meet call sync session appointment
appointment event conference schedule reminder held place
outage incident downtime disruption
vacation holiday leave pto
impact affect
capacity hold seat
bring forget carry pack
reach connect
compensation credit refund voucher
dentist doctor dr
attend come confirm attendee guest participant register join
location locate venue place address room based headquartered situate held
speaker speak talk keynote present presenter
responsible handle own charge lead manage assign assignee head run
employee staff worker headcount employ
establish found create
buy purchase order acquire
package parcel shipment order
ship dispatch send deliver carrier courier
refund reimburse moneyback return
discount coupon promo voucher off save
choose pick select decide going
allow permit accept welcome
ban prohibit forbid
require need must prerequisite minimum
support compatible work
maximum max limit cap allowance quota allow
minimum min least
replace favour favor instead supersede successor
release publish launch announce
lead leader manager head director chief
raise throw
fix resolve patch repair solve recover
error exception fail fatal crash panic
warning warn
success pass ok complete finish green
kill terminate oom
install add
restart reboot
duration take last elapse
memory ram heap
storage disk space capacity
processor cpu chip
display screen
baggage bag luggage
weigh heavy
rating rate star score
vulnerability flaw bug cve
identifier id reference ref code number
hash sha commit revision
database db postgres mysql
host server machine hostname node
user account username login
password passcode passphrase pin
phone telephone tel mobile call
position role job
salary pay compensation wage
population inhabitant resident
hours open
latency slow response
folder directory path
config configuration setting
attachment attach enclose
revenue sales turnover income
subject title topic
status state
"""
OPPOSITES = (
    (stems("success pass ok green complete work"), stems("fail error abort crash broken")),
    (stems("allow permit accept welcome"), stems("ban prohibit forbid disallow")),
    (stems("approve accept grant confirm"), stems("reject deny decline refuse cancel")),
    (stems("require mandatory compulsory need"), stems("optional")),
    (stems("open"), stems("close shut")),
    (stems("enable"), stems("disable")),
    (stems("include"), stems("exclude extra")),
    (stems("available"), stems("unavailable")),
)


@cache
def alike(term: str) -> frozenset[str]:
    return frozenset().union(*(group for group in _groups() if term in group)) - {term}


def opposed(term: str) -> frozenset[str]:
    return frozenset().union(*(pair[1 - side] for pair in OPPOSITES for side in (0, 1) if term in pair[side]))


@cache
def _groups() -> list[frozenset[str]]:
    return [stems(line) for line in _ALIKE.splitlines()]
