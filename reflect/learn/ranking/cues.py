"""Kinds of wording that speak for or against a lasting rule. Each pattern reads folded text."""

import re


def _cue(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` matches whole words, also when they touch Chinese or Japanese; `unspaced` matches anywhere."""
    whole = rf"(?<![a-zà-ÿа-я0-9_])(?:{spaced})(?![a-zà-ÿа-я0-9_])"
    return re.compile(f"{whole}|{unspaced}" if unspaced else whole)


# In the person's turn.
SAID = {
    "always": _cue(
        "always|immer|stets|toujours|siempre|sempre|altijd|zawsze|всегда",
        "一律|总是|總是|始终|常に|必ず|いつも|항상|무조건",
    ),
    "never": _cue(
        "never(?! ?mind)|ever|nie|niemals|jamais|nunca|nooit|nigdy|никогда", "永远|永遠|禁止|绝不|絕不|絶対|二度と|절대"
    ),
    "from now on": _cue(
        "from now|from here on|going forward|moving forward|in (?:the )?future|future (?:sessions?|reference|work)"
        "|next time|henceforth|ab jetzt|ab sofort|künftig|in zukunft|désormais|dorénavant|de ahora en adelante"
        "|a partir de (?:ahora|agora)|впредь|отныне",
        "以后|以後|今后|今後|下次|これから|次から|앞으로",
    ),
    "every time": _cue(
        "(?:every|each|any) ?time|whenever|(?:every|each|any|all) (?:new|future|prs?|commits?|changes?|session)"
        "|by default|everywhere|anywhere|consistent(?:ly)?|in general|generally",
        "每次|统一|統一|所有|都要|毎回|基本|매번",
    ),
    "remember": _cue(
        "remember|remind(?:er)?|memory|memori[sz]e|keep in mind|(?:don'?t|do not) forget|note that|fyi|lessons?",
        "记住|記住|记得|記得|覚えて|留意|教訓|기억",
    ),
    "rule file": _cue(r"(?:claude|agents?|gemini|contributing)\.md|\.?cursorrules|copilot-instructions|instructions?"),
    "convention": _cue(
        "conventions?|conventional|rules?|standards?|policy|guidelines?|idiomatic|practices?|principles?|patterns?"
        "|style|naming|workflow|standing",
        "规范|規範|规则|規則|約定|規約|ルール|方針|규칙",
    ),
    "prohibition": _cue(
        "(?<!i )(?<!they )(?:don'?t|do not)(?! (?:know|see|think|understand|worry))|avoid|(?:must|should) ?n[o']?t"
        "|not allowed|no more|no need|nicht|keine?|pas de|no uses|não|не",
        "不要|别|別用|不用|不能|不许|ないで|やめて|不要|하지 ?마|말고",
    ),
    "stop doing": _cue(r"(?:stop|quit|(?:you )?keep) \w+ing"),
    "instead": _cue(
        "instead|rather than|in favou?r of|statt|anstatt|au lieu|plutôt|en vez|en lugar|em vez|вместо",
        "而不是|改用|ではなく|じゃなくて|代わりに|대신",
    ),
    "this, not that": re.compile(r"(?:[,;–—-]|\band|\bbut) not (?!sure|work|yet|now)\w"),
    "should": _cue("should(?:n'?t)?|ought|supposed to|meant to|soll(?:te|en)?", "应该|應該|べき|ように"),
    "must": _cue("must|ha(?:ve|s) to|needs? to be|required?|mandatory|muss", "必须|必須|务必|해야"),
    "make sure": _cue("make sure|ensure|be sure|be careful", "确保|確保|注意"),
    "we do": _cue(
        r"(?:we|i)(?:'re| are|'m| am)? (?:only |always |never |don'?t |do not |not |already |now |usually )?"
        r"(?:us(?:e|ing)|follow|keep|run|rely|support|prefer|do|write|put|ship|deploy|call|commit)"
    ),
    "we": _cue("we|our|we're|we've|wir", "我们|我們|うち|우리"),
    "this project": _cue(
        r"(?:this|our|the) (?:repo|repository|project|codebase|code base|team|monorepo|machine|environment)",
        "项目|專案|仓库|プロジェクト|リポジトリ|環境|프로젝트",
    ),
    "preference": _cue("prefer(?:s|red|ably|ence)?|i(?:'d| would) rather|i (?:don'?t|do not) (?:like|want)|i hate"),
    "we don't": _cue(r"we (?:really )?(?:don'?t|do not|never|no longer|shouldn'?t|should not|can'?t|won'?t)"),
    "use": _cue("use|uses|using|nutze|benutze|verwende|utilise|usa|используй", "使用|用|使って|使う|使わ|사용"),
    "orders use": re.compile(r"(?:^|[.,;:!] |please |just |only )use\b"),
    "why did you": _cue(
        r"why (?:\w+'?t? )?(?:you|we)|why not|(?:isn'?t|aren'?t) there|can'?t (?:we|you|the|this)"
        r"|did(?:n'?t)? you|have you|should(?:n'?t)? (?:you|we)|aren'?t (?:you|we)",
        "为什么|為什麼|なんで|なぜ|왜",
    ),
    "forgot": _cue("forgot|forgetting|missed|skipped|ignored|supposed"),
    "you did": _cue(r"you(?:'ve|'re| have| are)? (?:just |still |not )?(?:\w+ed|\w+ing|forgot|wrote|put|made|did\w*)"),
    "you should": _cue("you (?:should|must|need to|have to|can|may|don'?t)"),
    "told you": _cue(
        "i (?:told|said|asked)|told you|as i said|how many times|(?:second|third) time", "说过|說過|言った"
    ),
    "existing": _cue(
        "already (?:have|has|a|an|exists?)|existing|re-?use|established|helpers?|like the others?|same way"
    ),
    "no longer": _cue("any ?more|no longer|deprecated|legacy|backwards?|compat\\w*|replaced|archived"),
    "only": _cue("only|unless|except|without"),
    "order of work": _cue(r"(?:before|after|when) (?:you|we|\w+ing|each|every|any)"),
    "because": _cue("because|since|bc|otherwise|so that|as that"),
    "git": _cue(r"commit\w*|push\w*|branch\w*|worktrees?|prs?|rebase\w*|squash\w*|main|changelog|hooks?"),
    "craft": _cue(
        r"comments?|docs?|documentation|tests?|lint\w*|format\w*|imports?|names?|types?|emojis?|dash(?:es)?|english"
        "|prefix|hard-?cod\\w+|mocks?|skills?|agents?|subagents?|tools?|mcp",
        "英語|日本語|英文|中文|영어|한국어",
    ),
    "tooling": _cue(
        "p?npm|yarn|bun|npx|uvx?|pip|poetry|conda|venv|cargo|gradle|brew|apt|nix|mise|makefile|docker|podman|bash"
        "|zsh|powershell|shell|windows|mac(?:os)?|linux|ubuntu|wsl|ssh|cli|gh|ci|env|secrets?|locally|prod(?:uction)?"
        "|dependenc(?:y|ies)|librar(?:y|ies)|frameworks?"
    ),
    "design": _cue(
        r"abstractions?|interfaces?|layers?|architecture|modular|duplicat\w+|dry|fallbacks?|workarounds?|logging"
        r"|source of truth|breaking|maintainab\w+|over-?engineer\w*|simple|logic|utils?|constants?|shared|central\w*"
        "|separate|independent|agnostic"
    ),
    "way of working": _cue(
        r"ask(?:ing)? (?:me|for|before|first)|permission|confirmations?|guess\w*|assum\w+|yourself|myself|by hand"
        r"|manual(?:ly)?|autonomous\w*|verbose|concise\w*|attribution|co-?author\w*|mention\w*|directly",
        "勝手に|自走|擅自",
    ),
    "gives background": _cue(
        "(?:so|let) you know|for (?:the record|context|clarification|reference)|to clarify|heads up|take into account"
        r"|btw|i(?:'ve| have) (?:already )?told|i (?:already|explicitly) \w+|remind you"
        "|we (?:agreed|decided|switched|moved|dropped|replaced)|i(?:'m| am) on"
    ),
    "opens with no": re.compile(r"^(?:no+|nope|nah|nein|non|wait|hey|actually|hmm+)\b"),
    "no such thing": re.compile(
        r"(?:^|[.,;:!] )no (?!worries|problem|i |it|that|the |this|we |you|thanks|[^.,;]{0,60} (?:is|are|was|were) )\w"
    ),
    "keeps record": _cue(
        r"(?:keep|make|add|take) (?:a )?note|record (?:it|this|that|to)|write (?:it|this|that) down|note:"
        r"|(?:update|add|append|extend|put|save)\w* .{0,60}(?:(?:claude|agents)\.md|memory|instructions?)"
    ),
    "unwanted": _cue(
        r"(?:don'?t|do not|doesn'?t) (?:really )?(?:need|want|like)|unneeded|unnecessary|not needed|useless|hack\w*"
        "|ugly|awful|bad|get rid|drop the",
        "無意味|いらない|没必要|沒必要",
    ),
    "we should": _cue(r"we (?:\w+ )?(?:should|must|ought|want|need|will|gonna)|we'll|let'?s not"),
    "stick to": _cue(r"stick\w*|follow\w*|keep (?:it|the|them|things)|stay\w*|leave|same \w+ as|unify|generic"),
    "belongs": _cue(r"belongs?|lives? in|go(?:es)? (?:in|into|under|through)|(?:be|is) (?:placed|located|stored|kept)"),
    "orders not to": re.compile(r"(?:^|[.,;:!(] ?|please |also |and |but )(?:don'?t|do not|never|avoid|stop) \w"),
    "approves": _cue("go ahead|go for|go with|proceed|continue|sounds good|looks good|lgtm|option \\w|next"),
    "fault": _cue(
        r"errors?|fail\w*|broken?|bugs?|crash\w*|(?:not|n't) work\w*|doesn'?t|exception|wrong|issue",
        "报错|錯誤|错误|エラー|だめ",
    ),
    "still": _cue("still|again", "还是|還是|まだ"),
    "screen": _cue(r"buttons?|page|screen\w*|click\w*|scroll\w*|colou?rs?|image|ui|display\w*|shows?|\d+ ?px|layout"),
    "feature": _cue(
        r"users?|views?|panels?|modals?|dropdowns?|sidebar|headers?|footers?|menus?|tabs?|rows?|cards?|titles?|cells?"
        r"|select\w+|load(?:s|ed|ing)?|render\w*|visible|hid(?:e|den)|animations?|videos?",
        "画面|表示|ボタン|页面|頁面|显示|顯示|按钮|按鈕|화면|버튼",
    ),
    "source file": re.compile(r"\w\.(?:tsx?|jsx?|py|go|rs|html|css|java|cpp|json|ya?ml)\b"),
    "inquiry": _cue(
        "explain|investigate|analy[sz]e|summar(?:y|i[sz]e)|research|compare|audit|brainstorm|look (?:at|into)"
        "|check (?:if|whether|why)|status|what(?:'s| is| are)",
        "教えて|調べて|分析|整理|看一下|알려|확인해",
    ),
    "for now": _cue(
        "for now|this time|right now|just this|for this (?:one|task)|yet|today|temporar\\w+", "暂时|一旦|今回"
    ),
    "task": re.compile(
        r"^(?:(?:ok|okay|yes|now|please|pls|can you|could you|let'?s|and|then)[,.]? )*"
        r"(?:add|fix|create|implement|make|build|write|run|check|review|look|investigate|continue|commit|merge|show)\b"
    ),
    "assent": re.compile(r"^(?:yes|yeah|yep|ok|okay|sure|great|good|nice|perfect|thanks|cool|done)\b"),
    "asks": re.compile(r"^(?:what|how|where|which|is|are|does|do i|can i)\b"),
    "question": re.compile(r"\?"),
    "unsure": _cue("maybe|perhaps|i think|not sure|wonder\\w*|what do you think"),
    "number": re.compile(r"#\d|\b\d{2,}\b"),
    "link": re.compile(r"https?://|(?:^| )@[\w./\\]|\[image"),
}

# In the agent's reply.
ANSWERED = {
    "agent concedes": _cue(
        "you'?re (?:absolutely |completely |totally )?right|you are (?:absolutely )?right|good (?:point|call|catch)"
        "|fair|agreed|^right|correct",
        "你说得对|你說得對|おっしゃる|確かに|맞습니다",
    ),
    "agent apologises": _cue(
        "sorry|apolog\\w+|my (?:mistake|bad|fault)|i should(?:n'?t)? have|i (?:forgot|missed|skipped)",
        "抱歉|すみません|申し訳|失礼|죄송",
    ),
    "agent takes note": _cue(
        "noted|understood|got it|will do|i'll (?:remember|keep|avoid|stop|use)|makes sense", "明白|了解|承知"
    ),
    "agent keeps it": _cue(
        r"memory|remember|going forward|from now on|future|(?:claude|agents)\.md|rules?|conventions?|preferences?"
        "|standing|always|never",
        "今後|以后|ルール",
    ),
    "agent switches": _cue("instead|switch\\w*|revert\\w*|remov\\w+|renam\\w+|replac\\w+"),
    "agent updates": _cue("updat\\w+|sav(?:e|ed|ing)|record\\w*|fixed"),
    "agent explores": _cue("let me (?:check|look|read|start|find|explore|see)|i'll (?:start|check|look|help)"),
    "agent debugs": _cue("the (?:issue|problem|error|bug)|root cause|investigat\\w+|debug\\w*"),
}

# The cues that speak against a rule; the others speak for one. Training may not turn a cue's sense round, which a
# few hundred rules would otherwise do by chance.
AGAINST = frozenset(
    {"approves", "fault", "still", "screen", "for now", "task", "assent", "asks", "question", "unsure", "number"}
    | {"feature", "source file", "inquiry", "link", "agent explores", "agent debugs"}
)


def found(cues: dict[str, re.Pattern[str]], folded: str) -> list[str]:
    """The names of the cues that occur in the text."""
    return [name for name, pattern in cues.items() if pattern.search(folded)]
