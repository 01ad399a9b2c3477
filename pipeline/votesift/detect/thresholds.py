"""Every threshold that decides a verdict, with its reason. Evidence is in natural log likelihood.

Constants that only steer the search, or bound its cost, stand beside their code.
"""

# The prior odds against a ring or a fault, and the price of fitting its rates.
RING_COST = FAULT_COST = 12.0
# What a ring may gain from the model's misfit alone, for each nat of doubt about its members.
MISFIT = 0.25
# A ring this far short of its cost is still named, as suspect.
WORTH_A_MENTION = -1.0
# The most that one shared wrong vote can count, so that three agreements of two hosts are the least
# that accuses, however unlikely the fitted model finds one.
MOST_PER_VOTE = 2.6
# The price of a change in a rate. Noise reaches it about once in a hundred logs.
STEP_COST = 7.0

# The chance given to a group that the log cannot tell from an innocent look-alike. It is a
# convention: below a half, so that nothing is concluded from it, and high enough to be listed.
UNDECIDED = 0.4
# A group with this share of its strata's votes is one of two camps, and its side is not settled.
CAMP_SHARE = 1 / 3
# Opponents that are not the project's majority need this many times a group's votes to be believed.
# An app or a class is small enough for a ring to take over.
LOCAL_MAJORITY = 4.0
# Opponents with less than this share of the votes are as few as faulty hosts would be.
FAULTY_SHARE = 0.1
# How far a group's wins may depend on who loses, and in how many standard deviations. A real ring
# stays under 0.07, and framers who lose three times in ten give 0.14 or more.
FRAMING_CORRELATION, FRAMING_Z = 0.1, 2.5

# The odds of a bug whose trait the log lacks, against a ring, for a group that behaves like a bug.
BUG_ODDS = 1.5
# Each of these multiplies them where it holds.
IF_TRAITS_EXPLAIN_NOTHING = 0.002  # a bug seldom cuts across every OS, CPU, GPU and release
IF_TRAIT_IN_COMMON = 100.0  # a ring has no need of like machines
IF_ALWAYS_WRONG = 0.02  # a bug that spoils all of a host's work is soon noticed
# A cheat uses all of an account's hosts, and a bug only some. A ring seems to split an account for
# this share of its members, and a bug can have whole accounts of like machines.
SEEMS_TO_SPLIT, MOST_FROM_WHOLE_ACCOUNTS = 0.04, 10.0

# The share of faulty hosts that would happen to be wrong when, and as often as, a ring is.
BREAKS_ALONGSIDE = 0.15
# Hosts that are wrong as often as a ring's members, on their own, beyond those that a log shows.
IMAGINED_BROKEN = 4
# The chance that an honest host's most telling meeting has a cause that the model lacks.
FLUKE = 0.005

# Of the disagreement that their habits leave to chance, the share that workers must avoid to be
# suspect, and to be accused. Those who follow one sheet three times in five reach the first, and
# three times in four the second. The most like-minded group found in a real log has 0.48.
LEAST_COPYING, CLEAR_COPYING = 0.35, 0.54

# Voters who typically err more often than this are people, who share habits that no model knows of.
HUMAN_ERROR = 0.08

# A ring is dropped if the held-out days favour independent errors by these odds.
CONTROL_VETO = 3.0

# A vote is quick if it is this many times as fast as the median host, and as its own host is
# elsewhere; in a log of noisy times, by this many of their standard deviations.
FAST, QUICK_SPREADS = 5.0, 3.5
# Or if it is this many times as fast as the median host of its build. Honest hosts reach 30 or so.
BEYOND_ANY_MACHINE = 150.0
# The prior odds against a host that skips work, and the price of fitting its rate.
SKIPPER_COST = 8.0
# The share of a hasty ring's members that may wait before they report, and so look honest.
WAITS = 0.05
# An output is a host's own if it gave it this often, and others this many times too seldom.
LEAST_REPEATS, OWN_OUTPUT = 5, 20.0
# A host is wasteful from this many rows, at this share of the way from the median host to all.
LEAST_WASTED, WASTEFUL = 50, 0.75
LEAST_SELF_VALIDATED = 3  # workunits; a scheduler's race can bring one or two

LEAST_COMPARED = 10  # votes, below which the lack of a sign means little
LEAST_LOST = 3  # votes, before a host is called faulty
SURE = 0.9  # for any verdict that is no accusation
UNCLEARED = 0.05  # a host this likely to be in a ring is not called honest
LEAST_DOUBT = 0.05  # a result this likely to be wrong is listed
