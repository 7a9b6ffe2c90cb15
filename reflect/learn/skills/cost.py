"""How many skills a judge may write for a project, and what they cost, in tokens in and out."""

# All three are measured on real histories.
FIXED_TOKENS = 450
QUESTION_TOKENS = 230
ANSWER_TOKENS = 270
_TURNS_A_SKILL = 60
_TURNS_FOR_THE_FIRST = 40
_FIRST_SKILLS = 4


def allowance(turns: int) -> int:
    """The most routines that are ever sent from a project with so many turns. It keeps the cost in proportion."""
    return max(_FIRST_SKILLS, turns // _TURNS_A_SKILL)


def estimate_writing(turns: int) -> int:
    """For so many new turns of one project."""
    skills = min(turns // _TURNS_FOR_THE_FIRST, allowance(turns))
    return skills and FIXED_TOKENS + skills * (QUESTION_TOKENS + ANSWER_TOKENS)
