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
    account case client code codebase dir directory dossier engagement file files folder library matter
    module package project repo repository service tree
""")

# As part of a folder's name, one of these is too everyday to pick that folder out by itself.
_EVERYDAY_WORDS = (
    FUNCTION_WORDS
    | LIGHT_VERBS
    | PLACE_NOUNS
    | _words("""
    admin agreement analysis annual api app appeal archive asset audit auth back backend backup bank base
    billing bin blog board book brief budget build business call city claim class cli cloud common company
    confidential config contract copy core corp correspondence county court customer data database demo
    deploy deposition design dev discovery doc document email employee error estate evidence exhibit expert
    export family filing final finance form front frontend general group health holdings home hospital house
    image import inc index info infra insurance intake internal invoice issue job key landing lease legal
    letter lib list llc local log ltd mail main meeting memo mobile model motion new note office old order
    page paper partner pay payment people personal photo plan platform pleading policy post price private
    privileged prod product production public receipt record release report research sales sample script
    secret server set settlement shared site source spec src staging state statement summary system tax team
    temp template test text tool transcript trial trust user util web website witness year
""")
)


def is_everyday(word: str) -> bool:
    return word in _EVERYDAY_WORDS or word.removesuffix("s") in _EVERYDAY_WORDS


# Names for a folder of areas that do not end like an English plural.
COLLECTIVE_NOUNS = _words("""
    akten archiv archive caseload casework clienti code dev falle kunden mandanten mandate people pratiche
    progetti projecten projekte research src work workspace zaken дела клиенты проекты
    客户 案件 顧客 项目 사건
""")

# Each line is one idea, under its first word. The words are given as `twin.prompt.terms.stem` leaves them.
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
