"""The numbers that tune the `weighted` method and the teacher.

One set serves every corpus. They were chosen on slices of training files, with
`python -m tools.benchmarks.suite --tuning` and `python -m tools.benchmarks.few_labels --tuning`.
"""

# What an example weighs. A person's answer weighs 1.

MACHINE_WEIGHT = 0.3
HINT_WEIGHT = 0.2
"""Of the no that a list of labels implies for a profile that did not exist yet."""
DOUBTED_HINTS = 0.1
"""At most this share of those are left out for being as like the positives as positives are."""
TAUGHT_WEIGHT = 0.1
"""Of the teacher's label, times its confidence."""
TAUGHT_SCALE = 2.0
"""Multiplies every weight in a taught profile, whose many rows need less regularization."""
FADED_WEIGHT = 0.25
"""An answer that a half-life has brought under this no longer binds."""

# The mix of rules and word evidence.

RULE_SHARE, RARE_ODDS = 0.3, 1000
"""The rules' share of the log-odds = RULE_SHARE + (1 - RULE_SHARE) * odds / (odds + RARE_ODDS),
where odds = negatives / positives. A word or two identify a rare subject, so rules count more."""
FEW_POSITIVES_SHIFT = 1.3
"""Divided by sqrt(positives) and added to the bias. Unseen positives lack the words of the few."""
PRIOR_BIAS = -2.0
"""Until examples say otherwise, a document with nothing in its favour does not match."""
HIGHEST_BIAS = -0.3
"""Replaces a bias above 0."""
KEYWORD_RIDGE = 0.5
"""The L2 penalty on a keyword's distance from its starting weight."""
KEYWORD_ANSWERS = 2
"""A keyword matches by itself until its noes exceed its yeses by more than this."""
KEYWORD_FLOOR = 0.1
"""A keyword keeps at least this share of its starting weight."""

# Word evidence.

SVM_COST = 0.7
PAIR_WEIGHT = 0.7
"""Of a pair of words, beside 1 for a word."""
RATIO_SHARE = 0.5
"""The share of a term's scale that comes from its log count ratio, as in NBSVM."""
POSITIVE_POWER = 0.4
"""A positive weighs (negatives / positives) to this power, so rare profiles keep their recall."""
FOLDS = 4
PRIOR_SLOPE, SLOPE_RIDGE = 2.0, 0.3
"""The prior log-odds for one unit of the SVM's margin = PRIOR_SLOPE * -(the prior bias)."""
NEGATIVES_PER_POSITIVE, MIN_NEGATIVES = 8, 600
"""Beyond these, negatives are sampled, so a profile's cost does not grow with the others."""
TERMS_PER_POSITIVE, MIN_TERMS, MAX_TERMS = 30, 400, 4000
"""How many terms a profile keeps."""

# Corrections.

WRONG_MARGIN, CORRECTED_MARGIN = 0.5, 1.5
"""An answer that is right by less than the first, in log-odds, is made right by the second."""
CORRECTION_COST = 100.0
TERMS_PER_CORRECTION, CORRECTION_TERMS = 24, 800
"""The most terms that one correction changes, and about the most that all do together."""

# Rules.

RULES = 25
"""Beside word evidence. Windows may add `SPARE_RULES` more until the next rebuild."""
SPARE_RULES = 5
MIN_SUPPORT, MIN_SUPPORT_SHARE = 3, 0.03
"""A rule fits this many documents, and this share of the positives."""
MIN_INFORMATION, MIN_INFORMATION_AGAINST = 0.05, 0.12
"""By itself a rule tells this share of what the best term tells of the answer."""
WEAK_SUPPORT, WEAK_LIFT = 15, 3.0
"""A term with a weak word must be in this many positives, and this much commoner in them."""
TEMPLATE_SHARE = 0.25
"""A line that most documents share is a form's if this share of each side has its terms."""
PENALTIES = 0.6, 0.3, 1.0
"""The L2, L1 and L0 penalties of a rule on one informative word."""
FORM_PENALTY = 1.5
"""The factor for a phrase, a word in the title or twice, and the like: more fit by chance."""
CONDITION_PENALTY = 1.8
"""The factor for each further condition."""
RULE_POSITIVE_POWER = 0.25
"""As `POSITIVE_POWER`."""
NOISE_SHARE = 0.6
"""The share of sum(gradient^2), the gain that noise alone would give, that is taken off a gain."""
AGAINST_DISCOUNT = 0.6
"""On the gain of a rule against a match, which says less to a reader."""
MIN_IMPROVEMENT, SIGNIFICANCE = 1.5, 9.0
"""A further condition must raise the gain by this factor, and exclude examples that differ from
the rest by this z^2."""

# Meaning.

MEANING_RIDGE = 0.2
DOUBTFUL_SHARE, DOUBTED_LABELS = 0.45, 30
"""The doubtful documents are as many as this share of the positives, or as the second divided by
people's positives, if that is more: words know little from few labels."""

# The teacher's vectors.

TEACHER_PAIR_WEIGHT, TEACHER_WEAK_WEIGHT = 0.5, 0.6
"""Of a pair or a field's value, and of a weak word, beside 1 for a word."""
TEACHER_IDF_POWER = 0.8
LSA_DIMENSIONS, LSA_SHARE = 100, 0.2
"""A share is of a vector's squared length."""
SHORT_ENCODER_SHARE, LONG_ENCODER_SHARE, SHORT_TERMS = 0.7, 0.35, 60
"""The encoder sums up a sentence better than a page."""

# Teaching profiles that divide the feed among them.

MIN_COVERAGE = 0.7
"""The estimated share of the feed that must be like some labelled document."""
CLASS_RIDGE = 2.0
CLASS_SHARPNESS = 1.5
"""The softmax's factor on scores that have a standard deviation of 1."""
SHARE_POWER = 0.3
"""A class's prior share is its labels to this power, since people seldom label at random."""
SHARE_NOISE = 0.4
"""The standard error of a class's estimated log share. Smaller differences are taken for noise."""
NEIGHBOURS, SPREAD = 12, 0.8
"""The share of a document's probabilities that comes from its nearest neighbours."""
SPREAD_SHARPNESS = 1.3
LABEL_WEIGHT = 25
"""In a centroid, a person's label counts as this many documents of the sample."""
FEW_LABELS = 20
"""With this many labels a class, the labels' classifier and the feed's clusters count equally."""

# Teaching one profile by itself.

ANSWER_COST, FEED_COST = 0.35, 0.015
"""In the ridge regression that ranks the feed."""
TEACHING_ROUNDS = 2
"""The first starts from the keywords' hits, and the next from its result."""
KEYWORD_BONUS = 0.35
"""Added to the score of a document that a keyword matches, where those score 1 on average."""
UNSEEN_SHARE = 0.003
"""The prior on the number of positives is the keywords' hits and this share of the feed."""
POSITIVE_LEAD = 0.65
"""Without hits, the count is of the documents whose lead (score - the feed's median) is at least
this share of the held-out positives' mean lead."""
USUAL_SHARE, USUAL_SHARE_WEIGHT = 0.02, 1.0
"""The prior = count^t * (USUAL_SHARE * the sample's size)^(1 - t), where t = pairs of positives /
(pairs + USUAL_SHARE_WEIGHT). Two or three positives give a poor count."""
NEAR_COPY = 0.8
"""The count is never under that of the documents with such a cosine to a positive."""
RANK_SLOPE = 2.0
"""The log-odds at a rank = slope * log(count / rank)."""
BEST_F1_SHIFT = 0.9
"""F1 is best where the log-odds of a yes are this far under 0."""
HIT_RIDGE, COUNT_RIDGE = 1.0, 2.5
"""The L2 penalty on what answers add to those log-odds. Without keywords it is the second, since
the prior then comes from the same answers."""
NAME_RECALL, NAME_PRECISION = 0.5, 0.2
"""A name such as `coffee` serves as a keyword if it does this well on randomly drawn labels."""
