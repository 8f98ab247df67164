"""The words that people name their columns and arms with.

`init` guesses by them. `judge` only stops and asks, so a column's name never changes a number.
"""

import re
from typing import NamedTuple


def words_of(name: str) -> frozenset[str]:
    """`isClicked_7d` has the words is, clicked and d."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    # `userid` is two words, and `paid` is one.
    spaced = re.sub(rf"\b({'|'.join(sorted(_BEFORE_ID))})id\b", r"\1 id", spaced)
    return frozenset(re.findall(r"[^\W\d_]+", spaced))


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Meaning(NamedTuple):
    clear: frozenset[str]  # these mean it wherever they stand in a name
    alone: frozenset[str] = frozenset()  # these only with nothing but filler beside them

    def fit(self, words: frozenset[str]) -> int:
        """2 for a name that says this and nothing else, 1 for one that mentions it, else 0."""
        known = self.clear | self.alone
        if words & known and words <= known | _FILLER:
            return 2
        return int(bool(words & self.clear) and not words & _BEFOREHAND)


ID_WORDS = _set("id ids uuid guid key uid qid sku asin idx index unnamed")
_FILLER = ID_WORDS | _set(
    "is has was did bool flag ind n num number no nr count total type name code hash at in of "
    "usd eur gbp utc ms net daily weekly monthly pseudo ga anonymous domain"
)
# A name with one of these is about the past or a forecast, not about this row's result.
_BEFOREHAND = _set(
    "past hist history historic historical prior prev previous pre before last since lifetime "
    "avg mean rate window prob probability pred predicted expected est score rank"
)

PURCHASE = Meaning(
    _set(
        "purchase purchases purchased bought buy booking bookings booked conversion conversions "
        "converted convert ordered subscribed signup signups enrolled enrollments installs "
        "purchasers buyers converters"
    ),
    _set("order orders sale sold transactions payments"),
)
CLICK = Meaning(_set("click clicks clicked tapped"), _set("tap taps"))
MONEY = Meaning(
    _set("revenue gross gmv spend spent paid profit"), _set("sales amount value basket")
)
# One of each is money too, as in `order_value`.
DEAL, WORTH = _set("order transaction payment cart purchase"), _set("value amount")
LOSS = Meaning(
    _set(
        "skip skips skipped dismissed dismissals churn churned cancel cancels cancelled canceled "
        "cancellations unsubscribe unsubscribes unsubscribed unsubs bounce bounces bounced refund "
        "refunds refunded abandon abandons abandoned abandonment uninstall uninstalls uninstalled "
        "complaint complaints complained chargeback chargebacks dropoff"
    ),
    _set("cancellation"),
)
# Outcomes of an experiment only, where less is better. In a list they describe the request.
FAULT = Meaning(
    _set(
        "error errors crash crashes crashed failed failure failures timeout timeouts latency fraud "
        "spam defects tickets"
    ),
    _set("load wait time delay seconds"),
)
# An outcome with one of these in its name may be a gain or a harm.
TWO_EDGED = _set("return returns returned until remove removed removals lost late declined")
SPANS = _set("days weeks months years")
DELAYS = _set("time days hours minutes seconds steps")  # as in `days_to_purchase`
RESPONSE = Meaning(
    _set("outcome reward dwell cart watched played liked engaged retained retention applied"),
    _set(
        "label labels target y action event response visit visits visited like play watch "
        "relevance opens opened success successes"
    ),
)
DURATION = Meaning(_set("watch play listen"))
OUTCOMES = (LOSS, PURCHASE, CLICK, MONEY, RESPONSE, DURATION)

POSITION = Meaning(
    _set("position pos slot ordinal"),
    _set("rank ranking display displayed shown order result list item serp rec"),
)
POSITION_WORDS = _set("position pos slot ordinal rank ranking order")
SLOT_WORDS = POSITION_WORDS | _set("index idx")  # where a list is known to be there
PAGE = Meaning(frozenset(), _set("page pg result results serp"))
LIST = Meaning(
    _set("srch search query qid request req slate list serp impression pageview session")
)
USER = Meaning(
    frozenset(),
    _set(
        "user uid visitor customer cust member client shopper cookie account unit "
        "email distinct amplitude"
    ),
)
SESSION = Meaning(frozenset(), _set("session visit"))
ITEM = Meaning(
    frozenset(),
    _set(
        "item product prop property hotel sku asin listing doc document article video movie ad "
        "offer content track song job aid object"
    ),
)
TIME = Meaning(_set("timestamp datetime date ts"), _set("time day week month event created dt"))
SURFACE = Meaning(_set("surface placement widget carousel"), _set("device platform layout page"))
SCORE = _set("score scores pctr pcvr logit prediction predicted pred prob probability")
RANKER = _set("ranker model v a b c")
CANDIDATE = _set("candidate cand challenger new next proposed shadow experimental alt")
QUERY = Meaning(frozenset(), _set("query keyword keywords search term terms q text string user"))
SHUFFLED = Meaning(
    _set("random shuffled shuffle randomized randomised"), _set("explore exploration")
)
TEAM = Meaning(_set("team ranker interleave interleaved interleaving"))
LIVE_TEAM = Meaning(_set("live control baseline production prod current incumbent"))
PROPENSITY = _set("propensity pscore")
NEXT_POLICY = _set("candidate cand new next target challenger eval evaluation")
SHOPPER = USER.alone | _set("srch search query session")

# The kinds of row in a stream of events, and the column that tells them apart.
EVENT = Meaning(
    frozenset(), _set("event evt action activity kind verb behavior behaviour interaction")
)
SHOWN = _set(
    "impression impressions imp imps shown served displayed list ranking results hits slate search "
    "query request recommendation recommendations recs candidates response feed"
)
SEEN = _set("view viewed exposure exposed seen show display")
PICKED = _set("select selected clickout open opened chosen")
OFFSET = Meaning(_set("timeframe offset elapsed"), _set("time millis milliseconds seconds secs"))

ARM = Meaning(
    _set("arm variant variation treatment treated"),
    _set("treat test ab experiment exp holdout control group"),
)
MAYBE_ARM = _set("group segment bucket cohort version condition cell")
# These name the arms only in a log that fits no other rule base.
OFFER = Meaning(frozenset(), MAYBE_ARM | _set("promotion promo campaign creative"))
ARM_FILLER = _set("group campaign arm variant cell")
NO_ARM = re.compile(
    r"\W*(none|null|nil|nan|n/?a|undefined|unknown|unassigned|excluded|not.?(set|assigned|enrolled)"
    r"|false)?\W*"
)
TEST = Meaning(frozenset(), _set("experiment exp test ab flag feature study"))
METRIC = Meaning(frozenset(), _set("metric kpi measure goal"))
PLACE = _set("store shop location region market city geo state county country branch cluster block")
CURRENCIES = _set("usd eur gbp jpy cny inr krw brl cad aud chf sek nok dkk pln mxn idr try")
GRID = _set("row col column x y")
# What each row measures of itself, and no sum of which means anything.
TIMING = _set("latency load wait delay ms millis")
PLATFORM = _set("platform device os browser locale")
CONTROL = _set("control ctrl holdout baseline no none off untreated original")
AFTER = Meaning(frozenset(), _set("after post period launch launched live"))
BASELINE = _set("baseline history pre prior before previous")
IMPRESSIONS = Meaning(_set("impressions imps"), _set("views trials sends"))
PEOPLE = Meaning(
    _set("visitors users customers people recipients participants subscribers uniques"),
    _set("n sample size sent delivered assigned exposed unique accounts members units"),
)
VISITS = Meaning(_set("sessions pageviews searches requests"), _set("visits page views exposures"))
EVERYTHING = _set("all total overall")
COUNTING = _set("n num count total")
COST = _set("spend spent cost budget")
RUNNING = _set("cum cumul cumulative running ytd mtd")
NEGATIONS = _set("no not non never without")

CONTROL_ARM = re.compile(r"(control|ctrl|hold.?out|hold.?back|baseline|before|pre)(.?group)?")
OFF, ON = ("0", "0.0", "false", "no", "n", "off"), ("1", "1.0", "true", "yes", "y", "on")
# In a column named like `is_holdout`, it is 1 that marks the control.
MARKS_THE_CONTROL = re.compile(
    "control|ctrl|hold|held|baseline|before|placebo|untreated|legacy|suppress|disabled|exclu"
    "|without|opt(ed)?.?out|(?<![a-z])(no|not|non|off|old)(?![a-z])"
)

# Time in view can be only mildly tied to the outcome, and then looks like a personal score.
LOOKING = re.compile(
    r"(?<![a-z])(hover\w*|dwell\w*|scroll\w*|viewed|seen|visible|in.?view|view.?(time|ms)|time.?on)"
    r"(?![a-z])",
    re.I,
)
PAST_ENGAGEMENT = _set("past popular popularity clicks views sales sold orders ctr cvr")
FORECAST = _set("score pred predicted prediction expected est estimated prob probability model")

_BEFORE_ID = USER.alone | ITEM.alone | LIST.clear
