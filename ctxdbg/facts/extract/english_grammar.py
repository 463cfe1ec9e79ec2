"""English requirements that show in a clause's grammar, whatever its words: duties and standing orders.

These fit loosely, so they are tried after the set wordings.
"""

from ctxdbg.facts.extract.frames import WHAT, Frame, Sense, frames
from ctxdbg.facts.statement import Force

OPENING = (
    r"(?:^|: )[\s*•-]*(?:(?:and|also|but|oh|ok|okay|please|pls|just|so|absolutely|definitely|remember(?: to)?"
    r"|make sure(?: to| you| that you| there(?: is| are|'s))?|from now on|you (?:should|must)|kindly"
    r"|we(?: should| must)?|(?:can|could|would) you|try to|let's|whatever you do|btw|i said) ){0,4}"
)
THING = r"(?<![^ ])(?P<about>(?:[\w'\0-]+ ){1,4})"

# A duty lies on the work. Of a person, or of "that", the same verbs state a plan or a guess.
_WORK = (
    r"^(?!.*\b(?:i think|i guess|maybe|probably|hopefully|apparently|supposed|if|whether|why|whe(?:n|re) i"
    r"|now|soon|already|read|heard|told|said|says|thought|website|time i|twice|again|after (?:this|that))\b)"
    r"(?!\W*(?:do|does|did|is|are|will|would|should)\b)"
    rf".*?{THING}(?<!\bi )(?<!we )(?<!you )(?<!they )(?<!he )(?<!that )(?<!this )(?<!there )"
    r"(?<!\bi'll )(?<!\bi'd )(?<!just )(?<!really )(?<!still )(?<!also )(?<!n't )(?<!not )(?<!will )"
    r"(?<!might )(?<!may )(?<!would )(?<!\band )(?<!\bto )(?<!\bdo )(?<!gonna )(?<!which )(?<!for )"
)
_NO_FORECAST = (
    r"(?!have\b|do\b|work\b|finish|arrive|take\b|help|suffice|come\b|fix\b|(?:all )?pass\b|land\b"
    r"|appear|show up|\0|be (?:\0|an?|the|some\w*|in (?:my|your|the)|on (?:my|your|the)|fine|ok|okay|good"
    r"|enough|all|it|ready|done|able|there|here|under|back|easy|possible|correct"
    r"|changed|cancel+ed|fixed|updated|\w+ing)\b)"
)
_ACTS = (
    "add|address|answer|append|apply|ask|assume|attach|base|bcc|begin|book|bump|call|capitali[sz]e|cc|check"
    "|cite|commit|confirm|convert|copy|credit|define|display|document|double-check|end|escalate|explain|flag"
    "|format|get|give|include|indent|label|leave|let|link|lint|list|log|mark|mention|name|notify|open|pause"
    "|ping|prefix|put|quote|refer|remind|reply|report|respond|return|round|route|run|save|say|schedule|send"
    "|ship|show|sign|sort|spell|start|state|stop|store|tag|tell|test|translate|treat|update|use|validate"
    "|verify|wait|warn|wrap|write"
)
_CHANGES = (
    "change|modify|touch|edit|alter|delete|remove|drop|rename|break|add|introduce|upgrade|share|expose"
    "|mention|store|rely|depend|lose|assume|contact|include"
)
_AUTHORITY = "(?:landlord|company|employer|boss|client|policy|doctor|school|legal)"
_IS_BARRED = r"(?:can't|cannot|can not|may not|(?:is|are)(?: not|n't) (?:supposed )?to)"


def duties_not_to() -> list[Frame]:
    return [
        *frames(
            Force.RULE,
            Sense.DO_NOT,
            rf"\b(?:you|we) (?P<cue>(?:can't|cannot|can not) )(?=(?:{_CHANGES}|use any)\b){WHAT}",
            rf"{OPENING}(?P<cue>try (?:not to|to not) |quit (?=\w+ing\b)|stay clear of |rule out "
            rf"|(?:be careful|make sure|be sure|remember) not to ){WHAT}",
            r"\b(?:(?:appreciate it|prefer(?: it)?|be \w+) if you|rather you) "
            rf"(?P<cue>(?:did|would)n't ){WHAT}",
            rf"{THING}(?:is|are)(?: not|n't) to be {WHAT}",
            rf"{THING}(?:(?:is|are)(?:n't| not| never) (?:allowed|permitted|acceptable|an option)"
            r"|(?:is|are|stays?|remains?) (?:strictly )?(?:confidential|a secret|under nda))(?P<what>)",
            rf"{THING}(?:can't|cannot|may not) be (?=(?:mentioned|shared|disclosed|touched|altered"
            rf"|named)\b){WHAT}",
            rf"(?P<cue>\b(?:bans|(?<!was )(?<!got )(?<!been )banned|forbids|prohibits|boycotts?"
            rf"|{_AUTHORITY} (?:doesn't|won't) (?:allow|permit)) )(?!me\b|from\b|us\b){WHAT}",
        ),
        *frames(
            Force.WISH,
            Sense.DO_NOT,
            rf"{_WORK}{_IS_BARRED} (?=(?:be (?!right|true|serious|found|reached|\w+ed\b)|contain"
            r"|include|need|require|involve|mention|know|find out|leave|go (?:in|on|out|to)|appear|change))"
            + WHAT,
            r"\b(?:i|we|he|she|my \w+) (?P<cue>(?:can't|cannot) (?:do|manage|handle|work|climb|lift|walk)"
            rf"|(?:don't|doesn't) do) (?!(?:it|that|this|any\w*|much|out|the|my|so|well|with)\b){WHAT}",
            r"\b(?:i|we) (?P<cue>(?:don't|do not|can't) )(?P<what>drive|swim|fly|smoke)\W*$",
            r"\b(?:i'm|i am|we're|we are) (?P<cue>(?:not |un)(?:willing|comfortable|available|open|keen"
            rf"|interested|ok|okay) (?:to|with|on|in) )(?!th|it\b){WHAT}",
            rf"{THING}never works? for (?:me|us)(?P<what>)",
            r"^\W*(?:so |and |but |please )?(?P<cue>nothing )(?!else|much|wrong|more|yet|at all|special"
            r"|in particular|new|really|major|urgent|to\b|\w+(?:(?<!u)s|ed)\b)"
            r"(?P<what>(?:too )?[a-z-]+)(?: ever| please)?\W*$",
            rf"\b(?:i|we) (?P<cue>(?:won't|will not) )"
            rf"(?=(?:go (?:below|above|over|near)|sell|work|sign|compromise)\b){WHAT}",
            rf"{THING}(?:(?<=ing )is out|(?:is|are) out for (?:me|us))(?P<what>)\W*$",
            r"(?P<what>\b\w+) (?:makes?|gives?) (?:me|him|her|us) (?:sick|ill|itch\w*|hives|a rash|nauseous"
            r"|migraines|headaches|queasy)\b",
        ),
    ]


def duties() -> list[Frame]:
    return [
        *frames(
            Force.RULE,
            Sense.DO,
            rf"{OPENING}(?P<cue>only )(?!\w+ up\b)"
            rf"(?=(?:{_ACTS}|{_CHANGES}|push|merge|suggest|recommend|consider|count|look)\b){WHAT}",
            rf"{OPENING}(?P<cue>(?:follow|maintain|preserve|adhere to|conform to|default to|prefer|favou?r"
            r"|prioriti[sz]e|address me as|refer to (?:me|us) as) )(?!up\b|(?:it|that|this"
            rf"|th[eo]se)\b){WHAT}",
            rf"{OPENING}(?P<cue>(?:keep in mind|bear in mind|remember)(?: that)? )"
            rf"(?=i'm|i am|we're|we are){WHAT}",
            rf"{OPENING}(?P<cue>keep )(?=(?:the )?(?:existing|current|all|every\w*)\b){WHAT}",
            rf"{OPENING}(?P<cue>call me )(?P<what>(?:dr|mrs?|ms|prof)\.? [a-z]+"
            r"|[a-z]+(?=,? (?:not|rather|instead|from now|please)\b))",
            rf"{OPENING}(?P<about>(?:every|each|all|any) (?:\w+ ){{1,3}})(?:needs?|gets?|goes|go) {WHAT}",
            r"\b(?:i'm|i am|we're|we are|is|are) (?:all |both |strictly )?"
            r"(?P<what>(?:gluten|dairy|nut)[- ]free|left-handed|deaf|dyslexic|hard of hearing|breastfeeding"
            r"|on an? [\w -]{1,30}diet|(?:afraid|scared|terrified) of (?:heights|flying|dogs|water))",
            r"\b(?:i|we) get (?P<what>(?:sea|car|motion|air) ?sick)",
            r"\b(?:i'm|i am|is) (?:on|taking) (?P<what>blood thinners|insulin"
            r"|\w+(?:farin|formin|statin|pril|olol|xetine|traline|biotics|depressants))\b",
            rf"{THING}(?:(?:is|are) (?:(?:restricted|limited|confined) to|to (?:remain|stay|be kept)"
            rf"|always (?=written|spel|formatted|stored|shown))|only (?:accepts|allows|permits)) ?{WHAT}",
            rf"{THING}(?:needs?|requires?) (?P<what>(?:my|our|\w+'s) (?:approval|sign-?off|ok|permission"
            r"|review))",
            rf"{OPENING}(?!.*\b(?:i|it|is|are|was|were|been)\b)(?P<what>(?:[\w-]+ ){{2,4}})"
            r"(?:throughout|across the board|at all times)\W*$",
            rf"{OPENING}(?P<cue>be )(?P<what>(?:blunt|concise|brief|direct|terse|formal|polite|critical"
            r"|(?:brutally )?honest with me)\b)",
            r"\bmy (?P<what>pronouns are .+)",
            r"\bkeeps? (?P<what>kosher|halal)",
        ),
        *frames(Force.RULE, Sense.ORDER, rf"{OPENING}(?P<what>(?:{_ACTS}) (?!me (?:know|how|what)\b).+)"),
        *frames(
            Force.WISH,
            Sense.DO,
            rf"{_WORK}(?:ha(?:s|ve) (?:got )?to|needs? to|should|ought to) {_NO_FORECAST}{WHAT}",
            rf"^(?!\W*(?:can|could|would) you)(?:{OPENING})"
            r"(?P<cue>(?:make sure|be sure|ensure|(?:remember|don't forget)(?= to))(?: to| that)? )"
            rf"(?!i\b|i'm|.*\b(?:correct|right)\b){WHAT}",
            rf"{OPENING}(?P<cue>keep )(?!\w+ing\b|up\b|on\b|at it|me\b|an eye|the change|in (?:mind|touch)"
            rf"|\w+ in mind|(?:it|that|this|them)(?: (?:up|coming|that way))?\W*$){WHAT}",
            r"\bit(?:'s| is) (?:\w+ )?(?:important|crucial|essential|critical|vital)(?: to (?:me|us))?"
            rf" (?:that|to) {WHAT}",
            rf"{THING}(?:is|are) (?:required|non-negotiable|a (?:hard )?requirement|compulsory|critical"
            r"|crucial)(?P<what>)\W*$",
            r"\b(?:i|we)(?:'d| would)? (?:need|want|like) (?!you\b|to\b|th(?:is|at|[eo]se) to)"
            rf"(?P<about>(?:\w+ ){{1,3}})to (?:be|stay|remain) {WHAT}",
            r"\b(?:i|we)(?:'d| would)? (?:need|want|like) "
            r"(?P<what>(?:everything|all|every|each|answers|replies|responses) (?:\w+ ){0,3}(?:in|as"
            r"|with) .+)",
            rf"\b(?:i|we)(?:'d| would) rather (?:you )?(?!just\b){WHAT}",
            rf"\bi'd appreciate it if you (?!could|can|would){WHAT}",
            rf"{OPENING}(?P<what>(?:all|every) (?:\w+ ){{1,2}}in [\w\0 ]{{1,30}}?)(?: please)\W*$",
            rf"{OPENING}(?P<what>(?:give me |show me )?(?!\w+(?:'s|'m|'re)\b|"
            r"(?:is|guess|perhaps|yes|this|thanks|was|does|looks|seems|works)\b)[a-z-]+s),? not [a-z]",
        ),
    ]
