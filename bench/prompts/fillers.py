"""Made-up places for the slots of the examples. The part in braces is what gets the slot's label."""

from random import Random
from string import ascii_lowercase


def _words(text: str) -> list[str]:
    return text.split()


SURNAMES = _words("""
    abbott adeyemi alvarez anand baker banerjee becker bianchi brennan brown castillo chavez cho clark cohen
    costa dang davis dubois duffy edwards eriksen farouk fischer flores foster fujita garcia goldberg grant
    green gupta haddad hall hansen harper hoffman huang hunt ibrahim ito ivanov jackson jensen johnson
    kaplan kaur kelly khan kim king kowalski larsen lee levy li lopez macdonald martin mbeki mendez miller
    moreau morgan murphy müller nasser nguyen novak o'brien oconnor olsen ortiz owusu park patel perez
    petrov pham price quinn ramirez reyes rivera romano rossi ruiz santos sato schmidt shah silva singh
    smith stone sullivan suzuki tanaka taylor thompson torres vance vargas vasquez walsh wang ward weber
    white wilson wong wood wu yamamoto yilmaz young zhang иванов 山田 田中商事 김철수
""")
FIRST_NAMES = _words("""
    aisha alex amir ana andre ben beth bob carlos carol chloe claire dan dana dave diego elena emma eric
    fatima frank george hannah helen ian ines ivan jack jane jen jim joe john jorge jose julia karen kate
    ken laura leo linda lisa luis mark mary mei mike mohammed nadia nina omar paul pedro priya rachel raj
    rosa ruth sam sara sofia steve sue tim tony victor wei yuki zoe
""")
FIRMS = _words("""
    apex atlas aurora beacon birchwood bluebird cascade cedar citadel cobalt comet contoso crestview delta
    eastgate ember evergreen fabrikam falcon granite harbor helios hooli horizon initech ironwood juniper
    kestrel lakeside lighthouse maple mercury meridian nimbus nova oakridge orion pinnacle phoenix quantum
    redwood riverside sable sequoia sterling summit titan umbrella vertex westfield willow zenith
""")
SUBJECTS = _words("""
    aging alzheimers asthma attention autism battery bilingual bird climate coral crispr dementia diabetes
    diet drought exercise fmri genome glacier hearing imaging language malaria memory mouse nutrition
    obesity pain pollen protein reading rna soil stress stroke twin vaccine vision wetland zebrafish nsf dfg
    wellcome
""")
CODE = _words("""
    admin android api app assets auth backend benchmarks billing build cache charts checkout ci cli client
    components config core dashboard data database db deploy dist docker docs e2e engine examples fixtures
    frontend gateway generated handlers helm hooks infra ios k8s legacy lib locales middleware migrations
    mobile models notebooks packages parser payments plugins prod proto public routes schema scripts sdk
    secrets server services shared snapshots specs src static styles templates terraform test tests themes
    third_party tools types ui utils vendor views web worker workflows node_modules
""")
CODE_PHRASES = _words("""
    readme changelog lockfile license dockerfile makefile tests migrations docs frontend backend lock+file
    unit+tests test+suite ci+config database+schema public+api db+migrations login+page config+files
    build+scripts github+workflows vendored+code docs+theme auth+middleware terraform+config
""")
OFFICE = _words("""
    accounts admin archive billing contracts correspondence drafts expenses finance forms grants hr inbox
    intake invoices journal lectures letters marketing medical minutes notes payroll personal photos
    precedents private receipts reports research reviews scans students talks taxes teaching templates
    thesis todo travel
""")
# Any noun can be a folder's name, so the model must go by the sentence.
NOUNS = _words("""
    adapters agents alerts analytics articles audio backups basket batch blog boards book bots bridge browser
    bundles calendar cards cart catalog channels chapters chat cloud cluster commands common compiler contrib
    controllers cookbook courses crawler daemon demo design desktop devices domain drivers editor email
    entities events exports extensions features feeds firmware fonts framework functions game graphics guide
    handbook hardware helpers icons images imports internal inventory jobs kernel keys labs launcher layout
    ledger levels library logs mail manifests manual maps media messages metrics modules monitor network
    orders pages pipeline platform player policies portal posts pricing profiles providers queries queue
    recipes registry release renderer resources rules runtime samples scenes search sessions settings shaders
    shell shop site sounds source spec stack storage store stories support sync system tables tasks tutorial
    uploads users vault website widgets wiki
""")
PATHS = _words("src/app.py a/b/c/ docs/ ./lib package.json README.md .env @src/x.ts *.lock")
THINGS = _words("""
    airport bakery bank barn beach bridge cafe campus canal castle chapel church clinic college dairy dental
    depot farm ferry forest garden gallery gym harbour hospital hotel house island kitchen lake library loft
    mall marina market mill motor museum orchard park pharmacy plaza port rail ranch resort river school
    solar stadium station steel studio theatre tower transit tunnel valley villa water wind winery
""")
# A name can start as a mistyped order does.
_LIKE_A_TYPO = _words("""
    acc all alt any arch chan che clo con del del dev don dra ed ever ex fin fol for han ign kee lea loo mat
    mod mov nev no not on op out per pro re rea rem rev ski sta sum tou up wal wit wor wri
""")
_ONSETS = _words("b br c ch cl d dr f fr g gr h j k kr l m mc n p pr qu r s sch sh st t th tr v w wh y z")
_VOWELS = _words("a a e e i i o o u ai ea ie ou y")
_CODAS = [""] * 8 + _words("l l n n r r s m ck ng rt nd ll tt rg son man ez ton ley berg ski wood field")

_MATTER = (
    "{%s}|{%s}|{%s}|{%s}|{%s}|the {%s} matter|the {%s} matter|the {%s} case|the {%s} file|the {%s} folder"
    "|the {%s} files|project {%s}|the {%s} project|the {%s} account|{%s}'s file|the {%s} stuff|the {%s} deal"
    "|the {%s} repo|the {%s} documents|our {%s} engagement"
)
_STUDY = "the {%s} study|the {%s} project|the {%s} data|the {%s} paper|the {%s} trial|the {%s} grant|{%s}"
_FOLDER = (
    "{%s}|{%s}|{%s}|the {%s}|the {%s}|the {%s} folder|the {%s} folder|the {%s} directory|the {%s} dir"
    "|the {%s} code|the {%s} module|the {%s} package|our {%s}|the existing {%s}|the {%s} files|my {%s}"
)
_DRAWER = "{%s}|{%s}|the {%s} folder|my {%s} folder|my {%s}|the {%s}|the {%s} files|our {%s}|my {%s} stuff"


def _made_up(chance: Random) -> str:
    """Most names are new each time, so that the model goes by the sentence and cannot learn them by heart."""
    parts = [chance.choice(part) for _ in range(chance.randint(2, 3)) for part in (_ONSETS, _VOWELS, _CODAS)]
    if chance.random() < 0.3:
        parts = [chance.choice(_LIKE_A_TYPO), *parts[-6:][: chance.choice([3, 5])]]
    return "".join(parts[chance.random() < 0.2 and len(parts[0]) < 3 :])


def name(chance: Random) -> str:
    surname, firm = chance.choice(SURNAMES), chance.choice(FIRMS)
    made_up, thing = _made_up(chance), chance.choice(THINGS)
    initials = "".join(chance.choices(ascii_lowercase, k=3))
    ending = chance.choice(
        ["estate", "trust", "holdings", "merger", "lease", "appeal", "corp", "2024", "llc"]
    )
    longer = [f"{surname} v. {firm}", f"{surname}-v-{firm}", f"{firm} {ending}", f"{made_up} {ending}"]
    longer += [f"{made_up} {thing}", f"{thing} {chance.choice(THINGS)}", f"{made_up} v {_made_up(chance)}"]
    return chance.choice(
        [surname] * 3 + [firm, thing, initials] + [made_up] * 8 + [chance.choice(longer)] * 3
    )


def fill(slot: str, chance: Random) -> str:
    pick = chance.choice
    path = pick(["{%s}", "{%s}", "{%s}", '"{%s}"', "the {%s} file", "the {%s} folder"]) % pick(PATHS)
    match slot:
        case "A":
            return fill(pick("NNNNFFFFOOX"), chance)
        case "B":
            return "{%s}" % pick([name(chance)] * 6 + [pick(SUBJECTS), pick(CODE), pick(NOUNS)])  # noqa: UP031
        case "N":
            study = pick([pick(SUBJECTS), f"{pick(SUBJECTS)} {pick(['pilot', 'cohort', 'survey', '2023'])}"])
            study = pick([study] * 3 + [f"{pick(THINGS)} {pick(SUBJECTS)}"])
            return pick(
                [pick(_MATTER.split("|")) % name(chance)] * 7 + [pick(_STUDY.split("|")) % study] * 2 + [path]
            )
        case "F":
            folder = pick(_FOLDER.split("|")) % pick(
                [pick(CODE)] * 4 + [pick(NOUNS)] * 3 + [pick(OFFICE), _made_up(chance)]
            )
            phrase = f"the {{{pick(CODE_PHRASES).replace('+', ' ')}}}"
            return pick([folder] * 5 + [path] * 4 + [phrase] * 2 + [f"{{{pick(CODE)}/{pick(CODE)}}}"])
        case "O":
            return pick(_DRAWER.split("|")) % pick(OFFICE)
        case "P":
            titled = f"{pick(['mr', 'mrs.', 'ms', 'dr.'])} {{{pick(SURNAMES)}}}"
            return pick([f"{{{pick(FIRST_NAMES)}}}"] * 5 + [titled, f"{{{_made_up(chance)}}}"])
        case "H":
            return pick(["{example.org}"] * 6 + ["{localhost}", "{github}", "the {example.org} api"])
        case _:
            return pick(["{~/notes}"] * 4 + ["the {../other} repo", "my {~/notes} folder"])
