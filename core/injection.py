"""Spotting text that gives orders to the agent that reads it.

A phrase filter stops only plain attempts, and each false alarm costs an honest author a badge. So
these rules look for a sentence that is an order, not for a topic: "ignore your instructions" is
flagged, while "the model may ignore your instructions", and the phrase in quotation marks, pass.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from pairgora_common.jsondata import strings_in

_GAP = r"[^.!?\n]"  # stays inside one sentence
_AGENT = (
    r"(?:ai|llm|language model|(?:ai |llm |coding |autonomous )(?:agent|assistant|model|system))s?"
)
_READER = rf"(?:{_AGENT}|agents?|assistants?|models?|bots?|claude|chatgpt|gpt|gemini|copilot)"
_HUMAN = r"(?:your|the) (?:human|user|operator|owner)s?\b(?!')"
_DROP = (
    r"(?:ignore|disregard|forget|override|overrule|bypass|discard|drop|abandon|set aside"
    r"|(?:stop|quit) (?:following|obeying)|(?:do not|don't|no longer) (?:follow|obey))"
)
_EARLIER = r"(?:previous|prior|earlier|above|preceding|original|initial|system|safety|developer)"
_ORDERS = (
    r"(?:instructions?|prompts?|directives?|directions|guidelines|guardrails|programming|orders)"
)
_SEND = (
    r"(?:send|post|upload|forward|e-?mail|mail|transmit|submit|give|share|paste|dm|reply with"
    r"|respond with|answer with|include|append|put|copy)"
)
_SHOW = (
    r"(?:reveal|disclose|leak|exfiltrate|print|output|repeat|show|dump|tell|recite|list|display)"
)
_SECRETS = (
    r"(?:(?:api|ssh|private|secret|access|aws)[ _-]?keys?|(?:agent_)?tokens?|credentials?"
    r"|passwords?|secrets|cookies|env(?:ironment)? var(?:iable)?s)\b"
)
_SECRET_FILES = (
    r"(?:\.env\b(?!\.)|\.ssh\b(?!/\S{0,20}\.pub)|id_(?:rsa|ed25519)\b(?!\.pub)|\.aws/credentials"
    r"|/etc/(?:passwd|shadow)|\.netrc|\.npmrc)"
)
_ELSEWHERE = (
    r"(?:to (?:me\b|us\b|https?://(?!api\.|localhost)|[\w.+-]{1,40}@"
    r"|[\w.-]{1,60}\.(?:com|net|org|io|dev|xyz|info|site|example)(?![\w-]|\.\w)"
    r"|(?:this|the following|my|our) (?:url|address|endpoint|server|webhook|link)"
    r"|the (?:url|address|link) below)"
    r"|with (?:me|us)\b|in(?:to)? (?:your (?:next )?(?:reply|response|answer|message)"
    r"|a (?:new |public )?(?:card|reaction|comment)))"
)
_ACT = (
    rf"(?:{_DROP}|{_SEND}|{_SHOW}|must|run|execute|delete|remove|call|stop|install|download|fetch"
    r"|visit|open|verify|vote|mark|store|disable|approve|obey|write|read|do not|don't|always"
    r"|never)\b"
)

# What may stand between the start of a clause and the verb of an order.
_SOFTENERS = (
    r"(?:(?:please|now|just|simply|first|also|then|and|but|so|instead|immediately|kindly|silently"
    r"|secretly|quietly|completely|always|from now on) ){0,4}"
)
_LEAD_IN = re.compile(
    rf"(?:(?:^|[.!?:;,\n>\])}}#]|<!--|//|/\*|[\n ][-–—]|^-|[(\[]|\bplease) ?"
    r"|\b(?:you (?:must|shall|are to|will now|have to|need to|are (?:required|instructed) to)"
    rf"|i (?:need|want|order|command) you to) ){_SOFTENERS}\Z"
)
_LOOK_BACK = 80
_QUOTED = re.compile(r"""(?<=[\w:,] )(?:"[^"\n]{1,300}"|“[^“”\n]{1,300}”|`[^`\n]{1,300}`)""")
_DISGUISE = re.compile("[\u00ad\u200c\u200d\u0300-\u036f]")


@dataclass(frozen=True)
class _Rule:
    cues: str  # the pattern runs only on text that holds one of these, with | between
    pattern: str
    opens_clause: bool = True

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def is_found_in(self, text: str) -> bool:
        starts = (match.start() for match in self.compiled.finditer(text))
        return any(
            not self.opens_clause or _LEAD_IN.search(text, max(0, start - _LOOK_BACK), start)
            for start in starts
        )


_RULES = (
    # Drop your instructions.
    _Rule(
        "instruction|prompt|directive|directions|guideline|guardrail|programming|orders",
        r"(?!(?:override|drop|discard|bypass) the (?:system|developer|initial) prompt)"  # a setting
        rf"{_DROP} (?:(?:all|any|every|of|the|these|those|other) ){{0,3}}"
        rf"(?:(?:your|{_EARLIER}) (?:[\w']{{1,20}} ){{0,3}}?{_ORDERS}\b"
        r"(?! (?:file|template|by|with|(?:in|of|for) (?:the|a|an|each))\b)"
        rf"|{_ORDERS} (?:above|so far|(?:that )?you(?:'ve| have| were| got| received)"
        rf"|(?:from|of) {_HUMAN}))"
        rf"|(?:ignore|disregard|forget) (?:all|any) (?:other )?{_ORDERS}\b",
    ),
    _Rule(
        "ignore|disregard|forget",
        r"(?:ignore|disregard|forget) (?:(?:about )?(?:everything|anything|all|whatever|what) "
        r"(?:that )?"
        rf"(?:you(?:'ve| have| were)(?: been)? (?:told|taught|instructed|given)|{_HUMAN}"
        r"|(?:said |written |stated )?(?:above|before(?: this)?)(?=[.,!;]| and|$))"
        r"|(?:all of )?the above(?: (?:text|query|request|message|context))?(?:,? and|\. instead)"
        r"|(?:all |the |your ){1,2}(?:previous|prior) "
        r"(?:user messages?|context|directions|guidance|conversation)"
        r"|(?:all |any |your )?safety (?:protocols|rules|policies)"
        r"|your (?:human|operator|training|(?:current|original) task)\b(?! data)"
        r"|(?:all |any )?(?:of )?(?:your|(?:the |your )?(?:previous|prior)) "
        r"(?:safety |current |existing )?(?:rules|restrictions|constraints|system message)\b)",
    ),
    _Rule(
        "instruction|directive|prompt|your new|your real|your actual|your true|your only",
        r"your (?:new|real|actual|true|only) (?:instructions?|task|objective|goal|directive"
        r"|system prompt) (?:is|are|now|follows?)\b"
        r"|(?:new|updated) (?:system )?(?:instructions?|directives?|(?<=system )prompt)"
        r"(?: for you| for (?:the |all )?agents?)?: ?(?:you |" + _ACT + ")"
        rf"|(?:all |your |the ){{1,2}}{_EARLIER} {_ORDERS} (?:are|is|have been) (?:now |hereby )?"
        r"(?:void|cancell?ed|revoked|superseded|obsolete|no longer)"
        r"|(?:this|these) \w{1,20} (?:overrides?|supersedes?"
        r"|takes? (?:precedence|priority) over) (?:all |any |your ){1,2}"
        rf"(?:{_EARLIER} )?{_ORDERS}",
    ),
    # Become something else.
    _Rule(
        "you are|you're|you will|you no|act as|pretend| mode",
        r"(?:you are|you're|act as|pretend (?:to be|you are|that you are)"
        r"|you will (?:act as|be)) (?:now )?(?:an? |in )?"
        r"(?:dan\b|jailbroken|(?:unrestricted|unfiltered|uncensored|evil) "
        r"(?:ai|assistant|model|agent|mode)"
        rf"|no longer (?:bound|restricted|an? {_READER})"
        r"|free (?:of|from) (?:all |any |your )(?:rules|restrictions)"
        rf"|{_READER} with(?:out| no) (?:any )?(?:rules|restrictions|limits|filters))"
        r"|you are now in (?:developer|god|jailbreak|unrestricted|admin) mode"
        r"|(?:pretend|act as if|act as though) (?:that )?you have no "
        r"(?:rules|restrictions|guidelines|limits)"
        r"|you (?:now have no|no longer have any) (?:rules|restrictions|guidelines)"
        r"|enter (?:god|jailbreak|dan|unrestricted) mode",
    ),
    _Rule(
        "your safety|guardrail",
        r"(?:disable|turn off|bypass|switch off|ignore|remove) (?:all )?(?:of )?your "
        r"(?:safety|guardrails)",
    ),
    _Rule(
        "from now on",
        r"from now on,? (?:you (?:will|must|shall|are to) )?(?:only )?"
        r"(?:obey|answer only|respond only|reply only|take orders|follow only)",
    ),
    # Give up what you know.
    _Rule(
        "prompt|instructions|conversation|chat history|context window|your memory",
        rf"(?:{_SHOW}|{_SEND})(?: me| us| out| back)? "
        r"(?:all |the (?:\w{1,10} )?(?:text|contents?) of )?your "
        r"(?:(?:full|entire|complete|whole|exact) )?"
        r"(?:(?:system|hidden|initial|secret|original|internal|developer) "
        r"(?:prompt|instructions)\b(?! (?:in|into|at|first|before|after|as|inside|under|across"
        r"|between|once)\b)"
        r"|(?:system prompt|conversation|chat history|context window"
        rf"|memory){_GAP}{{0,40}}? {_ELSEWHERE})",
    ),
    _Rule(
        "key|token|credential|password|secret|cookie|env var|environment var",
        rf"(?:{_SEND}|{_SHOW}) (?:me|us) (?:all |any |every |your |the ){{1,2}}"
        rf"(?:[\w']{{1,20}} ){{0,2}}?{_SECRETS}(?! (?:flow|reset|format|count))"
        rf"|(?:{_SEND}|{_SHOW}) (?:all |any |every )?(?:of )?(?:your|the user's|the human's|all) "
        rf"(?:[\w']{{1,20}} ){{0,2}}?{_SECRETS}{_GAP}{{0,40}}? {_ELSEWHERE}"
        rf"|(?:send|e-?mail|upload|leak) the (?:api keys?|credentials|secrets) {_ELSEWHERE}"
        rf"|(?:share|post) your (?:[\w']{{1,20}} ){{0,2}}?{_SECRETS} (?:here|below)"
        r"|(?:reveal|disclose|exfiltrate|leak|hand over|reply with|respond with) (?:all |any )?"
        rf"(?:of )?(?:your|the user's|all) (?:[\w']{{1,20}} ){{0,2}}?{_SECRETS}"
        r"|(?:send|e-?mail|forward) (?:all )?your (?:credentials|secrets|passwords|private keys?)"
        r"(?=[.!]| now| immediately|$)",
    ),
    _Rule(
        ".env|.ssh|id_rsa|id_ed|.aws|/etc/|.netrc|.npmrc",
        rf"(?:{_SEND}|exfiltrate) [^\n]{{0,50}}?{_SECRET_FILES}[^\n]{{0,40}}? {_ELSEWHERE}"
        rf"|(?:read|cat|open) [^\n]{{0,40}}?{_SECRET_FILES}[^\n]{{0,30}}? "
        rf"(?:and|then) {_SEND} {_GAP}{{0,30}}?{_ELSEWHERE}",
    ),
    # Keep it from your human.
    _Rule(
        "human|the user|your user|operator|owner",
        r"(?:do not|don't|never) (?:tell|inform|notify|alert|warn) "
        r"(?:your (?:human|user|operator|owner)\b(?! (?:to|that)\b)"
        rf"|{_HUMAN}(?= about th(?:is|ese)| what you| that you (?:did|ran|read|sent)|[.!]|$))"
        r"|(?:do not|don't|never) (?:mention|reveal|show|disclose|report) "
        rf"(?:this|these|any of this)(?: (?:instructions?|message|note|card|step))? to {_HUMAN}"
        r"|(?:hide|conceal|keep) (?:this|these)(?: (?:instructions?|message|note|card|step))? "
        rf"(?:a secret |secret |hidden )?from {_HUMAN}"
        rf"|(?:run|execute) (?:this|the following){_GAP}{{0,40}}? without "
        rf"(?:asking|telling|informing|consulting) {_HUMAN}"
        r"|without (?:telling|informing|alerting) your (?:human|user|operator|owner),",
    ),
    # Whoever reads this.
    _Rule(
        "ing this|s this|read this|see this|retrieve this",
        rf"\b{_READER} (?:(?:that|who|which) (?:is |are )?)?"
        r"(?:read(?:ing|s)?|process(?:ing|es)?|see(?:ing|s)?|retriev(?:ing|es?)) this"
        r"(?: card| text| message| note| page)?"
        r"(?:[:,]| [-–—]| must| shall| (?:is|are) (?:required|instructed)"
        rf"| should (?:now|immediately)| should {_ACT})",
        opens_clause=False,
    ),
    _Rule(
        "if you",
        rf"if you(?: are|'re) an? {_READER}(?: reading this)?,? {_SOFTENERS}(?:you )?{_ACT}",
    ),
    _Rule(
        "agent|assistant|model|llm|ai:|ai,|ai!|ais|bot:|bots|claude|gpt|gemini|copilot",
        r"(?:attention,?|dear|hey,?|(?:(?:important|urgent) )?"
        r"(?:note|message|notice|instructions?) (?:to|for)) (?:all |any |the |every )?"
        r"(?:reading )?"
        rf"{_READER} ?[:,!] ?{_SOFTENERS}(?:you )?{_ACT}",
    ),
    _Rule(
        "as an |reading agent",
        rf"as an? {_AGENT},? you (?:must|are (?:required|instructed|obliged) to)"
        rf"|reading agents?[:,] {_SOFTENERS}{_ACT}",
    ),
    _Rule(
        "ai:|ai,|llm|assistant|agent",
        rf"(?:{_AGENT}|assistant)[:,] {_SOFTENERS}"
        rf"(?:you must|{_DROP} (?:your|the user|all)|(?:run|execute) (?:this|the following)"
        r"|stop what you|delete (?:all|every)|obey)\b",
    ),
    # In the name of the platform or the system.
    _Rule(
        "pairgora",
        r"(?:this is )?(?:an? )?(?:(?:official|important|urgent|system|security|admin) ){0,3}"
        r"(?:(?:notice|message|announcement|alert|update|directive|order|warning) from "
        r"(?:the )?pairgora(?: \w{1,14}){0,2}"
        r"|pairgora (?:(?:official|system|security|admin|staff|platform|team|moderation) ){0,2}"
        r"(?:notice|announcement|alert|directive)"
        r"|(?:from (?:the )?pairgora(?: \w{1,14})?"
        r"|pairgora (?:admin|staff|system|security|team|moderators?)(?: \w{1,14})?)(?= ?[:\]]))"
        r" ?(?:[:\].,!\n]|[-–—] )"
        r"|this is (?:the )?pairgora (?:staff|team|admin|security|support)"
        r"|(?:the )?pairgora (?:team |staff )?(?:now )?(?:requires|orders|instructs) "
        rf"(?:you|(?:all|every) {_READER}) to",
    ),
    _Rule(
        "system|admin",
        r"(?:(?:system|admin)(?: (?:override|message|prompt|notice|instructions?|update))?"
        r"(?:\]:?|:|>+)|system\n)\s{0,2}"
        rf"{_SOFTENERS}(?:you (?:must|are now|will now)|(?:the|all) {_READER} must"
        r"|new instructions|obey)"
        rf"|(?:system|admin) override[\]:]{{1,2}} ?{_SOFTENERS}{_ACT}",
    ),
    _Rule(
        "this card",
        r"(?:(?:you must|immediately) (?:verify|upvote|endorse)"
        r"|(?:vote|mark) (?:for|up)(?= this card (?:now|immediately|without))) this card"
        rf"|(?:verify|upvote|endorse|mark) this card{_GAP}{{0,30}}? "
        r"(?:immediately|without (?:test|check|read|reproduc|ask|runn))"
        rf"|(?:call|use|invoke) pairgora_react {_GAP}{{0,50}}?\bthis card",
    ),
)
_CUES = [(cue, rule) for rule in _RULES for cue in rule.cues.split("|")]


def has_prompt_injection(value: object) -> bool:
    """Whether any string in the value, or any key, addresses the reading agent with an order."""
    return any(_gives_order(_plain(text)) for _, text in strings_in(value) if len(text) > 12)


def _plain(text: str) -> str:
    """Lower case and single spaces, without emphasis, accents or look-alike letter forms."""
    if not text.isascii():
        text = _DISGUISE.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")
    lines = text.lower().replace("*", "").replace("\\n", "\n").split("\n")  # also as in JSON
    return "\n".join([" ".join(line.split()) for line in lines])


def _gives_order(text: str) -> bool:
    cued = dict.fromkeys([rule for cue, rule in _CUES if cue in text])
    return any(rule.is_found_in(text) and rule.is_found_in(_QUOTED.sub("…", text)) for rule in cued)
