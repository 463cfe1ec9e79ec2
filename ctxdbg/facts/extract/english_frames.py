"""The wordings in which people state a requirement in English. The first frame that fits decides."""

from functools import cache

from ctxdbg.facts.extract.english_grammar import OPENING, THING, duties, duties_not_to
from ctxdbg.facts.extract.frames import WHAT, Frame, Sense, frames
from ctxdbg.facts.statement import Force

_WHO = r"\b(?:i|we|he|she|they|my \w+)(?: really| also| absolutely| just| definitely| strongly| do)?"
_BE = "(?:is|are)"
_CONSUME = r"(?:eat|drink|use|fly|buy|take|wear|pay|book|drive|travel|stay|accept)\b"
_FOR_GOOD = "from now on|going forward|at all times|(?:before|after) (?:every|each)|(?:every|each) time you"
_AN_ORDER = "use|write|show|give|report|format|run|add|put|include|cite|send|check|test|ask|answer|reply"
_NOT_AN_ORDER = (
    r"(?!(?:worry|know|think|care|mind|understand|see|get it|bother|forget|need|have|like|want|you|i|we"
    r"|hesitate|remember|heard|seen|been|had|tried|got|said|thought|works?\W*$|seem|really|quite|feel"
    r"|get me|be (?:silly|sorry|shy|ridiculous))\b)"
)
# "No red-eye flights" forbids; "no problem", "no errors now" and "no remove it" do not.
_NOT_A_BAN = (
    r"(?!(?:problems?|worries|thanks?|need|idea|clue|luck|dice|way|rush|hurry|preferences?|matter|doubt"
    r"|longer|further|other|one|sorry|wait|such|errors?|output|results?|response|difference|effect|change"
    r"|questions?|particular|specific|just|not|thats|good|issues?|pressure|kidding|offence|big|sir|ma'am"
    r"|keep|use|do|go|let|try|remove|revert|undo|stop|leave|make|run|check|add|fix|please|\w+ed(?=\W*$))\b)"
    r"(?!.*\b(?:i|it|is|are|was|that|this|you|we|now|found|again|still|will|would|me|my|else|happens)\b)"
)
_A_GUESS = r"(?:an?|the|some\w*|why|because|down|broken|wrong|\w+ing)\b"
_A_FAULT = r"(?<!bug )(?<!error )(?<!issue )(?<!problem )(?<!cause )"
_QUALITY = (
    "good|better|great|decent|excellent|long|short|big|large|small|light|lightweight"
    "|quiet|fast|bright|high|low"
)
_NOT_A_FEATURE = (
    r"(?!(?:to|for|thanks?|idea|job|work|point|day|morning|afternoon|evening|night|news|luck|question|one"
    r"|catch|choice|stuff|place|time|enough|call|bye|story|deal|help|options?|and|with|then|\w+ing)\b)"
)
_FEATURE = (
    rf"(?P<what>(?:an? )?(?:really |very )?(?:{_QUALITY}) {_NOT_A_FEATURE}[a-z]+\b(?! (?:is|are|was)\b).*)"
)


@cache
def english_frames() -> list[Frame]:
    return [
        *frames(
            Force.PASSING,
            Sense.LIFTS,
            r"\b(?:what i said about(?<!remember what i said about)|(?:never ?mind|(?<!n't )(?<!not )forget)"
            r"(?: about)?|(?:don't|no longer) care about|(?:doesn't|no longer) (?:ha(?:ve|s)|needs?) to"
            rf"|no longer (?:need|want)|don't (?:need|worry about)|no need for) {WHAT}",
            rf"\b(?:drop|scrap|ignore|lift) {WHAT} (?:requirement|limit|constraint|rule|restriction)",
            rf"{THING}(?:(?:does|do)(?:n't| not) matter|no longer matters?|{_BE}(?: not|n't| no longer)"
            r" (?:important|needed|required|necessary|an issue|a (?:concern|must|requirement))"
            rf"|{_BE} optional)(?P<what>)",
        ),
        *frames(
            Force.RULE,
            Sense.DO_NOT,
            rf"{OPENING}(?P<cue>(?:never(?: ever)?|do not|don'?t(?: ever)?|avoid"
            r"|(?:stay|keep) (?:away from|off)"
            r"|stop(?= \w+ing\b)|refrain from|steer clear of|hands off|you(?:'re| are) not (?:allowed )?to"
            r"|you may not|(?<=ld you )not|(?<=can you )not|under no circumstances(?: \w+ you)?) )"
            rf"{_NOT_AN_ORDER}{WHAT}",
            rf"{THING}(?<!this )(?<!that )(?:(?:must|should|shall) (?:not|never)|mustn't|shouldn't|can never"
            rf"|{_BE}(?: not|n't) allowed to) (?!have\b){WHAT}",
            rf"{THING}{_BE} (?:off[- ]limits|forbidden|prohibited|not allowed|banned|a no-go"
            r"|a deal-? ?breaker|out of the question|not an option|read-only)(?P<what>)",
            rf"{OPENING}(?P<cue>leave |keep ){WHAT} (?:alone|untouched|unchanged|as (?:it )?is|out of)\b",
            r"\b(?P<what>\w+) (?:allergy|intolerance)\b",
        ),
        *frames(
            Force.RULE,
            Sense.DO_NOT,
            r"(?P<cue>\b(?:allergic|intolerant) to "
            rf"|\b(?:can't|cannot|don't|do not|doesn't|never) (?:eat|drink|stand(?! th)|tolerate) "
            rf"|\b(?:can't|cannot) have (?!\w+(?:ed|en)\b|it\b)){WHAT}",
            rf"{OPENING}(?P<cue>no |nothing (?=with|that|spicy|from|made)){_NOT_A_BAN}"
            r"(?P<what>[\w'\0-]+(?: [\w'\0-]+){0,6})\W*$",
            lists=True,
        ),
        *frames(
            Force.WISH,
            Sense.DO_NOT,
            rf"{_WHO}(?P<cue> (?:(?:don'?t|do not|doesn't|never) want|hate|refuse"
            rf"|dislike|(?:can't|cannot|never|won't|will not) (?={_CONSUME}))|(?:'m| am) not a fan of"
            r"|(?:'d| would) (?:rather|prefer) (?:not|avoid)| don'?t like"
            rf"(?! (?:the|th\w+|it|how|what|any)\b)| (?:want|need) (?:to avoid|no))"
            rf"(?! to .*\byour?\b) ?{WHAT}",
            r"^(?!\W*(?:it|this|that|they|he|she|i (?:can|could|did|was|tried))\b|.*\bcan't\b).*?"
            r"(?P<cue>\b(?:with no(?! (?:output|errors?|luck|success)\b)"
            r"|without(?! (?:the|my|your|a|it|you|having)\b)|exclude|excluding"
            rf"|leave out|filter out) ){WHAT}",
            r"(?P<cue>\bany(?:thing|where|one| \w+) (?:but|except(?: for)?|other than) "
            r"|^\W*just not |^\W*not (?=(?-i:[A-Z])))(?P<what>.+?)(?= (?:is|works|will|would)\b|$)",
            rf"{OPENING}(?P<cue>(?:skip|omit|ignore(?! the)) )(?!my |th[eo]se )"
            r"(?P<what>(?:[\w-]+ ){0,3}\w+s\b.*)",
            rf"{OPENING}(?P<cue>(?:remove|drop|take) ){WHAT} (?:from|out of) (?:the|all|your) "
            r"(?:totals?|numbers|figures|analysis|calculations?|counts?)\b",
            rf"^\W*(?P<cue>not interested in )(?!th|it\b){WHAT}",
            rf"{THING}(?:should|must|ha(?:s|ve) to|needs? to) be (?:excluded|left out)(?P<what>)",
        ),
        *frames(
            Force.RULE,
            Sense.DO,
            rf"{OPENING}(?P<cue>always (?!happy|glad|good|nice|an? |the )|only (?=use\b)"
            r"|from now on |going forward |stick (?:to|with) "
            rf"|you (?:must|have to) (?!be\b|have\b|admit|know|think|understand)){WHAT}",
            rf"{OPENING}(?=.* (?:{_FOR_GOOD})\b)(?P<cue>(?:{_AN_ORDER}) ){WHAT}",
            rf"\b(?:make sure|ensure|important)(?: that)? {THING}(?:stays?|remains?) {WHAT}",
            rf"{THING}(?:must|should|ha(?:s|ve) to|needs? to) (?:always|only|stay|remain|keep) {WHAT}",
            rf"{OPENING}(?P<about>(?:all|every) (?:\w+ ){{1,3}})(?:should|must) (?:be|have) {WHAT}",
            rf"{OPENING}(?:write|show|give|report|format) (?:all"
            r"|every) (?P<what>(?:\w+ ){1,3}(?:in|as) .+)",
            rf"{OPENING}(?P<what>(?:answer|reply|respond|speak|talk)(?: \w+){{0,2}} in [a-z]+"
            r"|write(?: \w+){0,2} in (?:\w+ )?(?:\w+(?:ish|ese)|french|german)\b"
            r"|keep (?:(?:your|the|all) )?(?:answers|replies|responses|tone|style|language) .+"
            r"|keep (?:it|things) (?:short|brief|simple|concise|formal|casual)\b|call me (?-i:[A-Z])\w+\W*$"
            r"|treat (?!it\b|th\w+ as)(?:\w+ ){1,3}as .+"
            r"|(?:ask|check with|confirm with|confirm|warn)(?: me)?(?: first)? before .+"
            r"|use (?!(?:an?|the|this|that|it|my|your|them)\b)[\w\0-]+"
            r"(?=,? (?:not|instead of|rather than) | for all| everywhere))",
            r"\b(?:i'm|i am|we're|we are|is) (?:a |an |all |both |strictly )?"
            r"(?P<what>vegetarian|vegan|pescatarian|diabetic|co?eliac|pregnant|colou?r-?blind"
            r"|\w+[- ]intolerant)",
            r"\b(?:i|we|my \w+) (?:ha(?:ve|s)|keeps?|eats?|uses?|am in) (?:a )?"
            r"(?P<what>diabetes|asthma|epilepsy|high blood pressure|\w+ disease|kosher|halal|wheelchair)",
        ),
        *frames(
            Force.WISH,
            Sense.DO,
            r"\b(?:must|should|needs? to(?! have (?:the|it|a \w+ (?:for|at|on))\b)|has to) (?:also )?"
            r"(?:have|include|support|come with|offer"
            rf"|allow) (?!(?:\w+(?:ed|en)|left|lost|got|made|done|gone|had|put|sent)\b){WHAT}",
            rf"(?:{_WHO}(?:'d| would)? (?:prefer|require|insist on|(?:only|mostly) want|care(?: most)? about)"
            r"|\bpreferably|\b(?:i|we) (?:also|really|definitely|absolutely) need"
            r"|\b(?:must-haves?|requirements?):) "
            rf"(?!(?:to|help|some|this|that|it)\b|an? \w+\W*$){WHAT}",
            rf"\b(?:with|needs?|wants?|like|that has) {_FEATURE}",
            lists=True,
        ),
        *frames(
            Force.WISH,
            Sense.DO,
            rf"(?!(?:i|that|this|there) ){THING}{_A_FAULT}(?:must|has to"
            r"|(?<!i )(?<!we )needs? to(?= be))(?<!\bi must)(?<!that must)(?<!there must)"
            rf" (?!have\b|\0|be {_A_GUESS}|.* time i\b){WHAT}",
            rf"{THING}(?:{_BE} (?:a must|essential|mandatory|(?:very |really |most )?important"
            r"|(?:a|my|the)(?: top)? priority)|matters\b(?! how))(?P<what>)",
            rf"{OPENING}(?P<what>only (?:[a-z-]+ ){{1,3}}[a-z]+s|(?:[a-z-]+ ){{1,3}}only)(?: please)?\W*$",
            rf"{THING}(?<!this )(?<!that )should be (?P<what>(?:{_QUALITY})\b)(?! (?:to|enough|now)\b)"
            r"(?<!it should be good)",
            rf"{OPENING}(?P<cue>use )(?!(?:an?|the|th\w+|it|my|your|wh\w+|option)\b){WHAT}",
            rf"\b(?:i|we) (?P<cue>(?:can )?only )(?={_CONSUME}){WHAT}",
            rf"\b(?:i|we) (?:need|want) (?:it|them|everything) to be {WHAT}",
            rf"{OPENING}(?P<about>the \w+ )needs (?=an? ){WHAT}",
            r"\b(?:i|we)(?:'d| would)? (?:need|want|like) (?!to\b)(?P<what>[^,]+), not ",
            rf"{_WHO}(?:'d| would)? (?:need|want"
            r"|like) (?P<what>(?:an? )?[a-z-]+ (?:seat|access|view|floor|meals?))\b",
        ),
        *duties_not_to(),
        *duties(),
        *frames(Force.WISH, Sense.LISTED, OPENING + _FEATURE, lists=True),
        *frames(Force.PASSING, Sense.DO, r"\bmake (?:it|that) (?P<what>an? [a-z]+ [a-z]+) instead"),
        *frames(
            Force.PASSING,
            Sense.ALLOWS,
            r"\b(?:(?:you|we) (?:can|may)|include|allow|go ahead and|feel free to|(?:ok|okay|fine) to"
            rf"|i (?:do )?want to|don't mind) {WHAT}",
            rf"^(?!.*\b(?:this|that) \w+ is\b).*?{THING}(?:{_BE}|would be) (?:now |actually )?"
            r"(?:fine|ok|okay|allowed|acceptable)(?P<what>)",
        ),
    ]
