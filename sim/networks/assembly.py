"""From a listing to a simple undirected network: which rows are ties, and which ties are strong."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csgraph

from ...scenarios.cells import GENDER_WORDS
from ...scenarios.errors import InputError, unknown_name
from ...scenarios.errors import listing as in_words
from ...scenarios.vocabulary import GENDERS, Tie
from ..network import Network, Pairs, People, code_pairs, pair_codes
from .listing import CODES, MISSING_WORDS, YES_OR_NO, Listing, as_amounts, joined, refuse_oversize
from .settings import STRENGTH_KEYS, NetworkSettings
from .statistics import overlap

EVERY_ROW = "all"
SIGNED = ("weight", "sign", "rating", "trust", "score", "value", "valence", "w")
_SAYS_TIED = re.compile(
    r"(.*[ _.])?(friends?|friendship|tied?|knows?|edge|link(ed)?|connect(ed|ion)|present|exists"
    r"|nominated|advice|value|weight|freq)\??"
)
_SAYS_NOTHING = re.compile(r"id|index|column 1|t|time.*|reciproc.*|mutual|directed")
_NEGATIVE = r"^(?:[-−](.+)|\((.+)\)|(.+)-)$"
_ZERO_OR_LESS = rf"\+?[0.,]+(e[+-]?\d+)?|{_NEGATIVE}"
# Shares of all pairs, among people who are linked at all. Few real networks are half as dense.
SURELY_A_ROSTER, MAYBE_A_ROSTER = 0.9, 2 / 3
OVERLAP = "overlap"


@dataclass(frozen=True)
class Reading:
    """A network, and how its source was read."""

    network: Network
    layout: str
    used: list[str]
    ignored: list[str]
    warnings: list[str]


def assemble(listing: Listing, settings: NetworkSettings) -> Reading:
    """Number the people, merge the rows of each pair, and decide which ties are strong."""
    kept = (listing.source != listing.target).to_numpy(bool)
    if not (rows := kept.sum()):
        raise InputError(
            f"There are no ties between two people in {listing.origin}. "
            "List at least one, as a source and a different target."
        )
    loops, listing = len(kept) - rows, listing.keeping(kept)
    listed = [listing.source, listing.target, listing.nodes.index.to_series()]
    found, names = pd.factorize(joined(listed))
    refuse_oversize(listing.origin, len(names), rows)
    order = canonical_order(names)
    names, number = names[order], np.argsort(order)[found]

    listed_pairs = pair_codes(number[:rows], number[rows : 2 * rows], len(names))
    codes, pair_of_row = np.unique(listed_pairs, return_inverse=True)
    pairs = code_pairs(codes, len(names))
    strong, rule, column = classify(listing, pair_of_row, len(names), pairs, settings)
    network = replace(
        Network.from_ties(len(names), *pairs, strong),
        names=names.to_numpy(object),
        attributes=attributes_of(listing.nodes.reindex(names)),
    )

    size = f"{len(names):,} people and {len(codes):,} ties, {strong.sum():,} of them strong."
    merging = "adding them up" if listing.contacts else "keeping the strongest"
    counts = {
        f"Repeated or reversed pairs merged, {merging}": rows - len(codes),
        "Ties from a person to themself dropped": loops,
    }
    merged = [f"{what}: {count:,}." for what, count in counts.items() if count]
    notes = (size, rule, *merged, *listing.notes, *doubts(network, names))
    grave = warnings(network, number[:rows], number[rows : 2 * rows], listing.any_pairs)
    used = list(dict.fromkeys([*listing.used, *filter(None, [column])]))
    ignored = [name for name in listing.details.columns if name not in used]
    unexplained = not (column or listing.contacts or settings.weight or settings.tied)
    if listing.any_pairs and unexplained and is_complete(network):
        for name in (name for name in ignored if 1 < listing.details[name].nunique() <= rows / 2):
            raise InputError(
                f"{listing.origin} lists nearly every pair, and {name!r} may say which have a tie. "
                f'If so, set network.tied = "{name}", and list the answers that are ties in '
                "network.tie_values. "
                'If every row is a tie, set network.tied = "all".'
            )
    network = replace(network, notes=(*notes, *grave))
    return Reading(network, listing.layout, used, ignored, grave)


def density(network: Network) -> float:
    return network.degrees.sum() / (network.people * (network.people - 1))


def is_complete(network: Network) -> bool:
    return network.people > 3 and density(network) >= SURELY_A_ROSTER


def warnings(network: Network, source: People, target: People, is_table: bool) -> list[str]:
    people = network.people
    is_source = np.bincount(source, minlength=people) > 0
    apart = min(is_source.sum(), len(source) / people * 5) >= 6 and not is_source[target].any()
    grave = {
        f"{density(network):.0%} of all pairs are tied. If some of them have no tie, set "
        "network.tied or network.tie_from.": is_complete(network),
        "Nobody is on both sides of the list. If the second column holds events or groups, set "
        'network.layout = "two_mode".': is_table and apart,
    }
    return [warning for warning, applies in grave.items() if applies]


def doubts(network: Network, names: pd.Index) -> list[str]:
    """Notes on people who are allowed, but often come of a slip in the file."""
    folded = names.str.lower()
    kinds = {
        "People without ties": network.degrees.sum(axis=1) == 0,
        "Names that differ only in letter case, kept as different people": folded.duplicated(False),
        "Names that look like missing values, kept as people": folded.isin(MISSING_WORDS),
    }
    if network.attributes is not None and "gender" in network.attributes:
        gender = network.attributes["gender"]
        kinds["People whose gender is not given as male or female"] = ~gender.isin(
            GENDERS
        ).to_numpy()
    return [
        f"{what}, such as {names[people][0]!r}: {people.sum():,}."
        for what, people in kinds.items()
        if people.any()
    ]


def canonical_order(names: pd.Index) -> NDArray[np.intp]:
    """Whole numbers by value, then all other names by their characters."""
    length = np.where(names.str.fullmatch("[0-9]+"), names.str.len(), np.inf)
    alphabetical = names.argsort()
    return alphabetical[np.argsort(length[alphabetical], kind="stable")]


def attributes_of(nodes: pd.DataFrame) -> pd.DataFrame | None:
    attributes = nodes.dropna(axis="columns", how="all").reset_index(drop=True)
    if "gender" in attributes:
        known = attributes["gender"].astype(str).str.lower().map(GENDER_WORDS)
        attributes["gender"] = known.where(known.notna(), attributes["gender"])
    return None if attributes.columns.empty else attributes


def only_ties(listing: Listing, settings: NetworkSettings) -> Listing:
    """Drop the rows that say that there is no tie. Their people stay."""
    named = (settings.tied or "").strip().lower()
    weight = (settings.weight or listing.weight).strip().lower()
    if named == EVERY_ROW or listing.source.empty:
        return listing
    if named or settings.tie_from is not None or settings.tie_values:
        if (column := named or weight) not in listing.details:
            remedy = f"Set network.tied to a column of {listing.origin}."
            raise unknown_name("column", column, [*listing.details.columns, EVERY_ROW], remedy)
        if settings.tie_values:
            return _on_scale(listing, column, settings.tie_values)
        return _dropping(listing, column, settings.tie_from)
    if settings.strong_from is not None and settings.strong_from <= 0:
        return listing  # the scale does not begin at zero

    columns = listing.details if listing.any_pairs else listing.details.filter([weight, *SIGNED])
    denials = {
        name: values
        for name in columns.columns
        if name == weight or not _SAYS_NOTHING.fullmatch(name)
        if (values := _values_with_a_no(columns[name])) is not None
    }
    if listing.any_pairs and (words := _tie_words(listing)) & {"strong", "weak"}:
        return _dropping(listing, "tie") if words & {"none", "no", "0"} else listing
    if signed := [name for name in (weight, *SIGNED) if name in denials and denials[name][0] < 0]:
        return _dropping(listing, signed[0])
    if not denials or not listing.any_pairs:
        return listing

    share = _share_of_pairs(listing)
    likely = [weight] if weight in denials else list(filter(_SAYS_TIED.fullmatch, denials))
    others = [name for name in columns.columns if not _SAYS_NOTHING.fullmatch(name)]
    chosen = likely or others
    if share >= SURELY_A_ROSTER and len(chosen) == 1 and (chosen == [weight] or len(denials) == 1):
        return _dropping(listing, chosen[0])
    remedy = (
        f'If such a row is no tie, set network.tied = "{(likely or [*denials])[0]}". '
        f'If every row is a tie, set network.tied = "{EVERY_ROW}".'
    )
    problem = f"some rows have 0, no or less in {in_words([*map(repr, denials)][:5])}."
    yes_or_no = [name for name in likely if set(denials[name]) == {0, 1}]
    if share > MAYBE_A_ROSTER or (yes_or_no and not settings.weight):
        raise InputError(f"{listing.origin} lists {share:.0%} of all pairs, and {problem} {remedy}")
    if weight in denials:
        return listing  # the rule for strong ties counts them
    return replace(
        listing, notes=(*listing.notes, f"Every row is a tie, though {problem} {remedy}")
    )


def _on_scale(listing: Listing, column: str, scale: tuple[str, ...]) -> Listing:
    """Keep the rows that have one of these values. A word counts as its place among them."""
    cells, numeric = listing.details[column].astype(str), pd.to_numeric(scale, errors="coerce")
    if np.isnan(numeric).any():
        amounts = cells.str.lower().map({word.lower(): at for at, word in enumerate(scale, 1)})
    else:
        amounts = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
        amounts = amounts.where(amounts.isin(numeric))
    tied = amounts.notna().to_numpy()
    others = in_words([*map(repr, cells[~tied].unique()[:6])])
    if not tied.any():
        raise InputError(
            f"network.tie_values fits no {column!r}, which holds {others}. Correct it."
        )
    details = listing.details.assign(**{column: amounts.astype(float)})
    weight = listing.weight if listing.weight in details and column != "tie" else column
    rest = replace(listing, details=details, weight=weight, used=(*listing.used, column))
    return rest.keeping(tied).noting(f"Values of {others}, read as no tie", (~tied).sum())


def refuse_codes(listing: Listing, settings: NetworkSettings) -> None:
    """Above a short scale, 99 or RSiena's 9 and 10 may mean missing, and not the strongest ties."""
    named = [
        (name or "").strip().lower() for name in (settings.weight or listing.weight, settings.tied)
    ]
    for column in () if settings.tie_values or listing.contacts else listing.details.filter(named):
        counts = listing.details[column].value_counts()
        counts = counts.groupby(pd.to_numeric(counts.index.to_series(), errors="coerce")).sum()
        values = [f"{value:.12g}" for value in counts.index if value > 0]
        scale = [value for value in values if value not in CODES]
        if not scale or not set(scale) <= {*map(str, range(1, 12))}:
            continue
        steps = sum(value == str(at) for at, value in enumerate(scale, 1))
        apart = [*map(int, scale[steps:])]
        if steps and {9, 10} & {*apart} and apart[0] > 6 and counts.loc[apart].sum() > 1:
            scale = scale[:steps]
        if scale != values and (settings.strong_from or 0) <= int(scale[-1]):
            tied = f'network.tied = "{column}" and ' * (column != "weight")
            raise InputError(
                f"In {listing.origin}, {in_words(values[len(scale) :])} in {column!r} may mark "
                f'missing data. If so, set {tied}network.tie_values = "{",".join(scale)}". If all '
                f'values are ties, set it to "{",".join(values)}".'
            )


def _tie_words(listing: Listing) -> set[str]:
    return {str(word).lower() for word in listing.details.get("tie", pd.Series()).unique()}


def _values_with_a_no(cells: pd.Series) -> NDArray[np.float64] | None:
    """A column's distinct amounts in rising order, if it holds amounts, some of which deny.

    A few garbled cells do not hide such a column: they are refused once it is read.
    """
    counts = cells.value_counts(sort=False)
    words = pd.Series(counts.index).astype(str).str.lower()
    if not (words.isin(YES_OR_NO) | words.str.fullmatch(_ZERO_OR_LESS)).any():
        return None
    written = as_amounts(words).str.replace(_NEGATIVE, r"-\1\2\3", regex=True)
    amounts = pd.to_numeric(written.str.replace(",", "."), errors="coerce").to_numpy(float)
    if counts[np.isfinite(amounts)].sum() < 0.7 * counts.sum():
        return None
    values = np.unique(amounts[np.isfinite(amounts)])
    only_gaps = not (amounts[words != ""] <= 0).any() and not words.eq("x").any()
    return values if values[0] <= 0 < values[-1] and not only_gaps else None


def _share_of_pairs(listing: Listing) -> float:
    """Within each connected part, so that the rosters of several classes count as rosters."""
    numbered, names = pd.factorize(pd.concat([listing.source, listing.target]))
    one, other = numbered.reshape(2, -1)
    links = coo_array((np.ones(len(one), bool), (one, other)), (len(names), len(names)))
    sizes = np.bincount(csgraph.connected_components(links, directed=False)[1])
    listed = len(pd.unique(pair_codes(one, other, len(names))[one != other]))
    if listing.two_mode:
        return listed / (len(np.unique(one)) * len(np.unique(other)))
    # Separate couples are all the pairs of their parts, and still no roster.
    return listed / (sizes * (sizes - 1) // 2).sum() if sizes.max() > 2 else 0


def _dropping(listing: Listing, column: str, least: float | None = None) -> Listing:
    details = listing.details
    if listing.any_pairs:
        details = details.assign(**{column: as_amounts(details[column])})
    else:
        details = details.assign(**{column: details[column].where(details[column].notna(), 1)})
    amounts = replace(listing, details=details).numbers(column)
    tied = amounts > 0 if least is None else amounts >= least
    limit = "above 0" if least is None else f"{least:g} or more"
    if not tied.any():
        raise InputError(
            f"No {column!r} in {listing.origin} is {limit}, so there are no ties. "
            "Set network.tie_from to the least value that is one."
        )
    weight = listing.weight
    if column == "tie" and _tie_words(listing) & {"strong", "weak"}:
        details = listing.details
    elif np.ptp(amounts[tied]) > 0 and weight not in details:
        weight = column
    elif column == "tie":
        details = details.drop(columns=column)
    rest = replace(listing, details=details, weight=weight, used=(*listing.used, column))
    rest = rest.keeping(tied)
    if least is not None:
        return rest.noting(
            f"Rows whose {column!r} is below {least:g}, read as no tie", (~tied).sum()
        )
    advice = f'read as no tie (network.tied = "{EVERY_ROW}" keeps them)'
    rest = rest.noting(f"Rows with a negative {column!r}, {advice}", int((amounts < 0).sum()))
    return rest.noting(f"Rows whose {column!r} is 0, no or empty, {advice}", (amounts == 0).sum())


def classify(
    listing: Listing,
    pair_of_row: NDArray[np.intp],
    people: int,
    pairs: Pairs,
    settings: NetworkSettings,
) -> tuple[NDArray[np.bool_], str, str | None]:
    """Whether each pair is strong, the rule that decided it as sentences, and its column."""

    def highest(of_row: ArrayLike) -> NDArray[np.float64]:
        of_pair = np.full(len(pairs[0]), -np.inf)
        np.maximum.at(of_pair, pair_of_row, np.asarray(of_row, float))
        return of_pair

    columns = list(listing.details.columns)
    if "tie" in columns and listing.weight != "tie" and not settings.changed(STRENGTH_KEYS):
        rule = "Ties are strong or weak as 'tie' says."
        return highest(labelled_strong(listing)) > 0, rule, "tie"

    column = (settings.weight or listing.weight).strip().lower()
    chosen = settings.weight is not None or settings.strong_from is not None
    if listing.contacts and column in columns:
        total = np.bincount(pair_of_row, listing.numbers(column))
        return *cut(total.astype(float), f"total {column!r}", settings), column
    if listing.contacts and settings.weight is None:
        return *cut(np.bincount(pair_of_row).astype(float), "number of contacts", settings), None
    if column in columns:
        weight = highest(listing.numbers(column))
        # Gephi gives every tie of an unweighted graph the weight 1.
        if chosen or np.ptp(weight) > 0:
            strong, rule = cut(weight, repr(column), settings)
            if doubtful := np.count_nonzero(weight <= 0):
                rule += f" Ties with a weight of zero or less, kept as ties: {doubtful:,}."
                rule += " network.tie_from drops them."
            return strong, rule, column
    elif chosen and column != OVERLAP:
        remedy = f"Set network.weight to a column of {listing.origin}, or to {OVERLAP!r}."
        raise unknown_name("tie weight", column, [*columns, OVERLAP], remedy)

    network = Network.from_ties(people, *pairs, np.zeros(len(pairs[0]), bool))
    strong, rule = cut(overlap(network, *pairs), "neighbourhood overlap", settings)
    unused = ", ".join(repr(name) for name in columns if listing.details[name].nunique() > 1)
    if unused and not chosen:
        rule += f" To measure strength by a column instead ({unused}), set network.weight."
    return strong, rule, None


def labelled_strong(listing: Listing) -> NDArray[np.bool_]:
    labels = listing.details["tie"].fillna("").astype(str)
    words = labels.str.strip().str.lower()
    if (wrong := ~words.isin([Tie.STRONG.value, Tie.WEAK.value])).any():
        raise listing.error(
            wrong,
            f"the tie is {labels[wrong].iloc[0]!r}. Write strong or weak, or set "
            'network.weight = "tie" if the column holds numbers.',
        )
    return (words == Tie.STRONG.value).to_numpy(bool)


def cut(
    weight: NDArray[np.float64], measure: str, settings: NetworkSettings
) -> tuple[NDArray[np.bool_], str]:
    """Cut at `strong_from`, or else nearest to `strong_share`. Equal weights stay together."""
    span = f"it runs from {weight.min():g} to {weight.max():g}"
    least, why = settings.strong_from, ""
    if least is None:
        values, counts = np.unique(weight, return_counts=True)
        shares = np.append(counts[::-1].cumsum()[::-1], 0) / len(weight)
        miss = np.abs(shares - settings.strong_share)
        if 0 < settings.strong_share < 1:
            # A network with both kinds of tie beats one without, however near its share.
            miss[[0, -1]] += 1
        least = np.append(values, np.inf)[miss.argmin()]
        why = f" That cut comes nearest to {settings.strong_share:.0%} strong ties;"
        why += " network.strong_from or network.strong_share sets another."
    if least > weight.max():
        return weight >= least, f"No tie is strong by its {measure} ({span}).{why}"
    return weight >= least, f"A tie is strong if its {measure} is {least:g} or more ({span}).{why}"
