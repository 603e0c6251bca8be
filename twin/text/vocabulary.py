"""The few things that the twin knows about words. Each applies only to words that the user typed."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = _words("""
    a about after again all already also am an and another any anything anywhere are around as at be because
    been before being below between both but by can cannot could d das de del dem den der des did didn die
    do does doesn don done du each either el else en et even ever every everything first for from further
    had has have he her here him his hmm how i if il in inside instead into is isn it its itself just la las
    last le les let like ll los m may maybe me might more most much must my need needs next no nor not
    nothing now of off ok okay on once one only onto or other our out over own para please por re really s
    same second shall she should so some something still such sure t task than thank thanks that the their
    them then there these they thing things third this those though through time to today together too two
    un una und under une until up us v ve very vs want was we well were what when where whether which while
    who whole why will with within without won would y yeah yes yet you your
""")

# They say little about which files a task needs.
LIGHT_VERBS = _words("""
    add change check create do draft edit find finish fix get give go help keep look make open prepare put
    read rerun review run see show start take tell think try update use work write
""")

# A word beside one of these is meant as a name: "the Delgado matter", "project atlas".
PLACE_NOUNS = _words("""
    account case client code codebase deal dir directory dossier engagement file files folder job library
    matter module package project repo repository service study tree
""")

# Tools fill these as a side effect of running. A limit does not count what is new or ignored in them.
TOOL_FOLDERS = _words("""
    .cache .git .gradle .hypothesis .mypy_cache .next .nox .pytest_cache .ruff_cache .tox .turbo .venv
    __pycache__ build coverage dist node_modules target
""")

# Names for a folder of areas that do not end like an English plural.
COLLECTIVE_NOUNS = _words("""
    akten archiv archive caseload casework clienti code dev falle kunden mandanten mandate people pratiche
    progetti projecten projekte research src work workspace zaken дела клиенты проекты
    客户 案件 顧客 项目 사건
""")

# Each line is one idea, under its first word. The words are given as `twin.text.stems.stem` leaves them.
_SAME = """
    test spec pytest jest vitest unittest testsuit
    doc documentation document readm guid
    letter correspondenc
    deploy deployment rollout
    releas publish ship
    motion brief
    dep dependency
    config configuration setting
    summary summariz summaris recap
    bill invoic
    migration migrat
    bug defect regression
"""
SYNONYMS = {word: line.split()[0] for line in _SAME.splitlines() for word in line.split()}
