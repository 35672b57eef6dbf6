"""A comparison's tables: the groups, their differences, and the items that got worse."""

from dataclasses import replace

from howsure.analyses.compare.parts import (
    chance_words,
    events_words,
    extreme,
    interval_words,
    shown_contrasts,
    shown_groups,
    standing_words,
)
from howsure.analyses.compare.result import Comparison
from howsure.analyses.compare.rows import Group
from howsure.display.blocks import Block, Table, Text
from howsure.display.formats import chance, counted, points, rate, setting, significant, span
from howsure.results import wording

_ON_SCREEN = 12
_IN_LEADERBOARD = 100
_WORSE_ON_SCREEN, _WORSE_ON_PAGE = 10, 50


def tables(r: Comparison) -> list[Block]:
    blocks: list[Block] = [_group_table(r)]
    if r.leaderboard:
        blocks = [_leaderboard(r), replace(_contrast_table(r), detail=True)]
    elif len(r.contrasts) > 1:
        blocks.insert(0, _contrast_table(r))
    if len(r.groups) > (_leaderboard_rows(r) if r.leaderboard else _ON_SCREEN):
        blocks.append(Text(f"All {len(r.groups):,} groups are in the table that --out saves."))
    return blocks + _worse_items(r)


def _leaderboard_rows(r: Comparison) -> int:
    """Enough for a terminal to show where the contenders end."""
    last = r.ranking.index(r.contenders[-1]) if r.contenders else 0
    return min(max(_ON_SCREEN, last + 2), _IN_LEADERBOARD)


def _leaderboard(r: Comparison) -> Table:
    groups, standing = r.ranked[:_IN_LEADERBOARD], standing_words(r)
    gaps = {each.name: each for each in r.contrasts}
    width = len(str(r.ranks[groups[-1].name]))
    columns = {
        "Group": [f"{r.ranks[each.name]:>{width}}. {each.name}" for each in groups],
        "Rate": [_observed(each) for each in groups],
        "From the leader": [
            interval_words(gaps[each.name]) if each.name in gaps else "" for each in groups
        ],
        "Standing": [standing[each.name] for each in groups],
    }
    caption = (
        f"'From the leader' is the {setting(r.level)} interval of a group's rate minus the "
        "leader's, in percentage points, with no allowance for the leader's luck."
    )
    return replace(Table.of(columns, caption, ("Standing",)), on_screen=_leaderboard_rows(r))


def _observed(group: Group) -> str:
    return "-" if group.observed is None else rate(group.observed, group.upper - group.lower)


def _group_table(r: Comparison) -> Table:
    groups = shown_groups(r, _ON_SCREEN)
    columns = {
        "Group": [group.name + " (control)" * (group.name == r.control) for group in groups],
        "Events": [f"{events_words(group)}/{group.trials:,}" for group in groups],
        "Estimate": [rate(group.mean, group.upper - group.lower) for group in groups],
        f"{setting(r.level)} interval": [span(group.lower, group.upper) for group in groups],
    }
    caption = ""
    if r.design and r.design.shared:
        caption = f"A group's own interval is only for these {r.design.unit_plural}. "
    if groups[0].best is None:
        return Table.of(columns, caption.strip())
    top = extreme(r)
    columns[top.capitalize()] = [chance(group.best or 0) for group in groups]
    losses = [100 * (group.expected_loss or 0) for group in groups]
    smallest = min(max(losses) / 1000, 0.01)
    columns["Loss"] = [significant(loss, 3) if loss > smallest else "about 0" for loss in losses]
    caption += (
        f"'{top.capitalize()}' is the chance of having the {top} rate. 'Loss' is what "
        "picking that group gives up on average, in percentage points."
    )
    return Table.of(columns, caption)


def _contrast_table(r: Comparison) -> Table:
    shown = shown_contrasts(r, _ON_SCREEN)
    differences = (each.difference for each in shown)
    columns = {
        "Group": [each.name for each in shown],
        "Chance": [chance_words(r, each.probability) for each in shown],
        "Verdict": [each.verdict for each in shown],
        "Difference": [points(mean, upper - lower) for mean, lower, upper in differences],
        f"{setting(r.level)} interval": [interval_words(each) for each in shown],
    }
    if r.paired:
        columns["Won-lost-tied"] = [f"{each.won}-{each.lost}-{each.tied}" for each in shown]
    if r.equivalent:
        columns[f"Within {100 * r.equivalent:g}"] = [chance(each.equivalent or 0) for each in shown]
    caption = (
        f"Differences are the group's rate minus {wording.name(r.control)}'s, in percentage points."
    )
    return Table.of(columns, caption, words=("Verdict",))


def _worse_items(r: Comparison) -> list[Block]:
    lost = sum(each.lost or 0 for each in r.contrasts)
    if not lost or r.leaderboard:
        return []
    if r.worse is None:
        return [Text("To list the items that got worse, name their column with --paired.")]
    shown, control = r.worse[:_WORSE_ON_PAGE], wording.name(r.control)
    rows: list[tuple[str, ...]] = [
        (each.item, _share(each.control_rate), _share(each.rate)) for each in shown
    ]
    columns: tuple[str, ...] = "Item", control, wording.name(r.contrasts[0].name)
    caption = f"{counted(lost, 'item')} got worse"
    if len(r.contrasts) > 1:
        rows = [(*row, wording.name(each.name)) for row, each in zip(rows, shown, strict=True)]
        columns = "Item", control, "Rate", "Group"
        caption = f"A group did worse than {control} on an item {counted(lost, 'time')}"
    if lost > _WORSE_ON_SCREEN:
        listed = "them all" if lost == len(r.worse) else f"the worst {len(r.worse):,}"
        caption += f". These lost the most, and the JSON has {listed}"
    return [Table(columns, rows, f"{caption}:", (0, 3), on_screen=_WORSE_ON_SCREEN)]


def _share(value: float) -> str:
    return rate(value).replace(".0%", "%")
