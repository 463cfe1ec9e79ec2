"""Classes of similar words, so that what the model learns about one word also applies to the others.

The lists decide nothing by themselves. The weight of each class is learned.
"""

_FILLERS = "ok okay yeah yes yep yup hmm oh ah well also just please pls actually really btw 请 請 那 也"
FILLERS = frozenset(_FILLERS.split())
CLAUSE_BREAKS = frozenset([",", ":", ";", "(", "...", " - ", "but", "and", "so", "because", "then"])

_GRAMMAR = {
    "NOT": "not dont doesnt never no cannot cant wont shouldnt mustnt without nothing 不 别 別 勿 禁",
    "MUST": "should must shall need needs ought 须 須 应 應 得 需 要",
    "CAN": "can could would may might",
    "ALL": "always all every each any anything everything everywhere whenever ever 都 每",
    "BE": "is are was were its thats theres isnt",
    "THE": "the a an our my your",
    "THIS": "this that it these those them there here 这 這",
    "WHAT": "what why how where which who whats 吗 嗎 么 麼 哪 呢",
    "TO": "in on at for to of with from into by as",
    "WANT": "want prefer rather like wanna",
    "I": "i id im ill ive 我",
    "WE": "we weve lets us 咱",
}
_MEANING = {
    "KEEP": "keep keeping stay stays remain stick leave preserve retain maintain consistent consistently same"
    " match follow mirror existing unchanged untouched reuse respect 保 遵 统",
    "DEFER": "defer later skip ignore postpone park scope punt bother worry overkill rid",
    "PREFER": "prefer prefers rather preference ideally preferably favour favor instead dislike hate avoid"
    " priority important matters 尽 避",
    "HABIT": "always never whenever everywhere anywhere ever throughout future forward generally usually"
    " default convention conventions policy rule remember forget style pattern 始 律",
    "QUALITY": "simple simplest simpler minimal small clean readable explicit explicitly generic flexible"
    " stable compatible compatibility compat backwards independent separate safe obvious concise brief",
    "DIET": "allergy allergic allergies vegan vegetarian pescatarian coeliac celiac intolerant halal kosher"
    " gluten diabetic wheelchair pregnant asthma 敏",
    "TASK": "fix add check look show run create update rename move remove delete review explain write push"
    " commit merge rebase open find try print investigate 帮",
    "FAULT": "error fails failing failed broken bug wrong crash missing weird odd still again seems looks 错",
    "PAST": "was were did didnt had got tried ran saw thought said happened 了",
}


def _by_word(classes: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in classes.items() for word in words.split()}


GRAMMAR = _by_word(_GRAMMAR)
MEANING = _by_word(_MEANING)
CUES = frozenset([*_MEANING, "NOT", "MUST", "ALL", "WANT"])
