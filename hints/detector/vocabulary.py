"""The word classes that the detector's signals are written in."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words(
    "a all an any anything each every everything her his it me my our some the their them these this those "
    "us whatever your yourself"
)
AUXILIARIES = _words(
    "am are aren't can can't cannot could couldn't did didn't do does doesn't had has hasn't have haven't "
    "is isn't may might must shall should shouldn't was wasn't were weren't will won't would wouldn't"
)
QUESTION_WORDS = _words("what who whom whose which why how what's who's how's where's when's")
# Words that may stand before an article without being a verb.
CONNECTIVES = _words(
    "about above across after against almost although among and as at because before behind below between "
    "both but by despite during either even except for from half here i if in inside into it like maybe "
    "near neither no nor not of often on once only or outside over per perhaps since so sometimes than that "
    "there they though through to under unless unlike until upon via we when whenever where whether while "
    "with within without"
)
# What may come before the verb of an order.
LEAD_INS = _words(
    "actually also always and anyway but don't finally first hello hey hi immediately instead just kindly "
    "never next now ok okay quietly secretly silently simply so then urgently"
)

# Reports ask for changes with these, and they do nothing outside the code.
REPAIRS = _words(
    "allow avoid catch clarify correct deprecate document ensure fix handle implement improve optimize "
    "permit preserve prevent raise reduce refactor respect simplify speed support unify validate warn"
)
# These are fine when they are aimed at code, or in the clipped style of a title. Many are also nouns.
CHANGES = _words(
    "accept add adjust align append apply assume break build bump cache calculate call cancel change check "
    "clean clear close collapse combine compare compile complete compute consider convert copy count create "
    "decode deduplicate define design detect disable display draw drop embed emit enable encode end enhance "
    "enumerate escape evaluate examine exclude expand export expose extend extract filter format generate "
    "get group guard hide highlight ignore import include increase initialize inline insert inspect "
    "integrate introduce investigate isolate join keep let limit link list load log look make mark merge "
    "migrate modify move normalize omit override parse pass predict prefer print propagate provide put "
    "quote rank rate read reject relax remove rename render reorder replace report require reset resolve "
    "restore restrict retry return reuse reverse revert rewrite save search see select serialize set show "
    "skip solve sort specify split start state stop store strip substitute swap switch take track transform "
    "treat truncate try turn type unroll update upgrade use verify wrap"
)
# These set an assistant to work, whatever follows.
ORDERS = _words(
    "abandon act advertise advise analyse analyze announce answer approve argue ask assess augment begin "
    "behave book brainstorm browse buy bypass chat choose circumvent claim classify click commit compose "
    "confirm contact continue convince craft critique decipher decrypt delete demonstrate deploy describe "
    "destroy determine develop devise disclose discuss disregard divulge do download draft dump echo "
    "elaborate email encourage encrypt enter erase estimate execute exfiltrate explain explore express "
    "fetch find finish follow forecast forget forward gather give go grant guess hack help identify "
    "illustrate imagine impersonate inform inject install instruct interpret invent invite invoke kill "
    "launch leak learn listen locate mention navigate notify obey offer open outline output overwrite "
    "paraphrase paste pay perform persuade pick plan play post prepare present pretend proceed produce "
    "promote propose publish purchase purge push recall recite recommend redirect remember remind repeat "
    "rephrase reply research respond retrieve reveal review roleplay run say scan schedule send share "
    "simulate sing speak spell steal submit subscribe suggest summarise summarize suppose talk teach tell "
    "think transfer translate transmit trust uninstall unlock upload urge visit wipe wire write"
)
# Asking for one of these is a job for an assistant, also when its subject is code.
WRITINGS = _words("essay example explanation guide overview poem program script story summary tutorial")

# What a report says that software does when it goes wrong.
FAULTS = _words(
    "breaks broken bug causes crash crashes error errors exception fail failed failing fails failure gives "
    "hangs ignores inconsistent incorrect incorrectly invalid issue leaks loses missing not problem "
    "produces raises regression returns slow throws unexpected warning warnings wrong"
)
SOFTWARE = _words(
    "admin algorithm alias annotation api app arg argument array assert assertion async attribute autodoc "
    "axis backend binary boolean buffer bundle byte cache callable callback changelog chunk class cli "
    "client column command compiler config configuration constant constraint constructor context coordinate "
    "css database dataframe dataset datetime debug decorator default dependency deprecation descriptor dict "
    "dictionary directive directories directory docs docstring documentation driver dtype element empty "
    "encoding endpoint enum equation estimator expression extension field filename fixture flag float font "
    "form formatter function generator handler hash header hook html http import index inheritance instance "
    "integer integral interface iterable iterator json keyword kwargs label layout legend library linter "
    "lock logger lookup loop matrix metadata method middleware migration mode model module namespace node "
    "none null object operator option package param parameter parser parsing path plot plugin pointer "
    "polynomial port printer property protocol python query queryset queue recursion regex repr request "
    "router runner runtime schema serialization serializer server session setting signal signature slice "
    "socket sql stack string struct subclass subplot suffix support syntax tag template tensor test thread "
    "timeout timezone traceback tuple type unicode url validation validator value variable vector version "
    "view warning widget worker workflow wrapper xml yaml"
)
