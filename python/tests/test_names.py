"""The public names, which programs rely on. A release may add to these lists, and never take away."""

import inspect

import pytest

import regretta
import regretta.graphs

STOP = "target iterations time_limit"
HARDWARE = "precision device threads memory_limit gpu_memory_limit"
METHOD = f"rule updates strategy {HARDWARE}"
OPENING = "recall history_limit"
HOOKS = "callback out checkpoint_every overwrite"
PART = "line infoset player until history"
EVALUATION = "values best_response_values nash_conv exploitability"
FIGURES = (
    "weight values equity exploitability exploitability_pct_pot iterations stopped_by frequencies probability "
    "eqr reach all_bets classes"
)

# Parameters after a star go by keyword only.
FUNCTIONS = {
    "solve": f"game * {STOP} {METHOD} {OPENING} {HOOKS}",
    "solve_many": f"games * {STOP} {METHOD} {OPENING}",
    "solve_boards": f"spot boards * {STOP} {METHOD} callback out overwrite "
    "gpus line classes keep strategy_only no_rivers compact",
    "report_solutions": "solutions * line classes memory_limit",
    "counterfactual_values": f"spot boards ranges * pots stacks {STOP} {METHOD}",
    "solve_depth_limited": f"spot leaf_values * deal {STOP} rule updates device memory_limit gpu_memory_limit",
    "strategies": "solution lines * under until memory_limit",
    "CutSolution.node": "line",
    "hand_class": "combo board",
    "texture": "board",
    "Cursor.play": "line",
    "Cursor.mean": "player array",
    **{f"Cursor.{name}": "" for name in ("children", "strategy", "frequencies", "locked")},
    **{
        f"Cursor.{name}": "player"
        for name in ("combos", "range", "probabilities", "values", "action_values", "equity")
    },
    "TreeCursor.play": "line",
    "TreeCursor.children": "",
    "TreeCursor.infoset": "",
    "Report.load": "path",
    "Report.save": "path * overwrite",
    "Report.save_for_pio": "path * overwrite",
    "Report.totals": "where",
    "Report.to_pandas": "",
    "evaluate": f"game policy * {HARDWARE} {OPENING}",
    "best_response": f"game policy player * memory_limit {OPENING}",
    "Abstracted.__init__": "game bucket",
    "Game.seeded_root": "seed",
    "Sampler.__init__": f"game sampling * seed exploration rule threads memory_limit {OPENING}",
    "Sampler.run": f"* {STOP} {HOOKS}",
    "Sampler.evaluate": "",
    "Sampler.record": "iterations",
    "Sampler.solution": "",
    "Sampler.lower_bound": "iterations hands",
    "Sampler.infosets": "name",
    "Sampler.save": "path * overwrite",
    "Sampler.resume": "path",
    "SequenceForm.__init__": f"game * memory_limit {OPENING}",
    "SequenceForm.uniform": "",
    "SequenceForm.normalise": "weights player",
    "SequenceForm.totals": "numbers player",
    **{
        f"SequenceForm.{name}": "strategy player"
        for name in ("reach", "gradient", "values", "regrets", "best_response")
    },
    "SequenceForm.strategy": "policy",
    "SequenceForm.evaluate": "strategy",
    "SequenceForm.solution": "strategy",
    "SequenceForm.arrays": "solution",
    "Solver.record": "iterations",
    "Solver.start_from": "policy",
    "compare": f"a b * {HARDWARE}",
    "round_strategy": f"solution step * player {HARDWARE}",
    "apply_leaks": "baseline leaks * frozen memory_limit",
    "freeze": "baseline player * memory_limit",
    "exploit_gain": f"baseline exploit player * {HARDWARE}",
    "Game.root": "",
    "Game.turn": "state",
    "Game.play": "state action",
    "Game.infoset": "state player",
    "Locked.__init__": "game locks",
    "Solution.load": "path * memory_limit",
    "Solution.save": "path * strategy_only no_rivers compact overwrite",
    "Solution.infoset": "name * player",
    "Solution.infoset_at": "line",
    "Solution.node": "line",
    "Solution.cursor": "line",
    "Solution.as_solved": "",
    "Solution.subgame": "line * add force",
    "Solution.resolve_safely": f"line * add force player {STOP} rule precision device threads memory_limit callback",
    "Solution.tree_cursor": "line",
    "Solution.export": f"path * {PART} overwrite",
    "Solution.to_pandas": f"* {PART}",
    "Solution.plot": "ax style",
    "Solution.to_openspiel": "game",
    "Solver.__init__": f"game * {METHOD} {OPENING} hands symmetry",
    "Solver.run": f"* {STOP} {HOOKS}",
    "Solver.step": "iterations",
    "Solver.solution": "",
    "Solver.reset": "",
    "Solver.retarget": "game * ranges payoffs",
    "Solver.warm_start": "solution",
    "Spot.__init__": "* board pot stack ranges posted flops icm utility preflop flop turn river chip rake isomorphism max_raises add_allin "
    "force_allin add_lines remove_lines after lock leak",
    "Spot.in_chips": "player values",
    "Spot.load": "path",
    "Spot.with_ranges": "ranges",
    "Spot.with_lock": "line strategy * hands",
    "Spot.with_leaks": "leaks",
    "Spot.without_locks": "",
    "Spot.to_dict": "",
    "Spot.to_toml": "",
    "Spot.to_pio_script": "",
    "Turn.decision": "player actions",
    "Turn.chance": "draws",
    "Turn.uniform": "actions",
    "Turn.terminal": "payoffs",
    "graphs.batched": "fn * max_batch max_delay",
    "graphs.Batcher.call_async": "args kwargs",
    "graphs.Batcher.close": "",
    "graphs.Batcher.submit": "args kwargs",
    "graphs.graphed_module": "module * max_graphs",
    "graphs.graphed_step": "fn model optimizer * max_graphs",
    "graphs.GraphedTraining.clear": "",
    "graphs.capture": "stream * keep",
    "graphs.graphed": "fn example * buckets oversize max_graphs max_bytes",
    "graphs.Graphed.clear": "",
    "graphs.Recording.launch": "stream",
    "graphs.Recording.synchronize": "",
}
SOUNDNESS = "reach local_loss_pct_pot refined refined_from needs_resolving solved_on_demand"
ATTRIBUTES = {
    "Abstracted": "game",
    "Arrays": "regrets sums strategy",
    "LowerBound": "nash_conv gain standard_error values iterations hands",
    "Record": f"iteration {EVALUATION} seconds",
    "SampledInfoset": "player name actions frequencies",
    "Sampler": "game iterations infosets_met table_bytes has_tree",
    "SequenceForm": "size players infosets firsts owners parents depths",
    "ClassFigures": "share frequencies",
    "Comparison": "same_game exploitability players notes",
    "Cursor": f"kind player line board pot pot_value committed actions cards flops {SOUNDNESS} parent",
    "CounterfactualValues": "values exploitability exploitability_pct_pot iterations stopped_by errors solved",
    "CutNode": "line kind player pot stacks actions strategy ranges values best_response_values",
    "CutSolution": "iterations stopped_by values excess cut_game_exploitability cut_game_exploitability_pct_pot "
    "lines",
    "Decision": "line player board actions combos",
    "Evaluation": f"iteration {EVALUATION}",
    "Gain": "baseline unadjusted exploit chips pct_pot",
    "Game": "players title",
    "GpuArray": "shape",
    "GpuLeaves": "lines boards cards pots stacks ranges",
    "HandClass": "made draw",
    "HandComparison": "probability own against_a against_b",
    "HandStrategy": "weight probability strategy action_values value chips equity locked untrained",
    "Infoset": "player name actions key",
    "InfosetStrategy": "player name actions frequencies reach action_values value locked",
    "Leak": "player action street facing line only_there hands classes never frequency times plus incentive",
    "Leaves": "lines cards boards pots stacks ranges",
    "Locked": "game",
    "Node": f"line player board pot pot_value committed actions frequencies ranges hands {SOUNDNESS} locked",
    "Pair": "a b difference difference_pct",
    "PlayerComparison": "name own against_a against_b against_best_response opponents_best_response "
    "exact_difference hands",
    "Progress": "iterations seconds exploitability device",
    "RegrettaWarning": "",
    "Report": "node lines rows unsolved",
    "ReportProgress": "solved total seconds",
    "ReportRow": f"board solution texture {FIGURES}",
    "ReportTotals": f"boards {FIGURES}",
    "Rounded": "solution costs",
    "Solution": f"game iterations stopped_by {EVALUATION} rule updates strategy precision device seconds out "
    "guarantees_equilibrium suits_cfr locks history infosets spot exploitability_pct_pot equity root_actions "
    "root_strategy notes compact after safe_tolerance_pct_pot safe_only_for values_in_chips risk_premiums pot_value",
    "Solver": "game iterations payoffs",
    "Spot": "board pot stack ranges combos decision_nodes root_actions entries memory_bytes suits_cfr locks "
    "has_incentives after root_player pot_value risk_premiums",
    "Strategies": "lines boards players actions strategy ranges reach local_loss_pct_pot solved_on_demand",
    "Texture": "suits pairing connectedness high_card",
    "TreeCursor": "kind player steps actions frequencies payoffs reach parent",
    "Turn": "",
    "graphs.Batcher": "",
    "graphs.Graphed": "stats",
    "graphs.GraphedTraining": "stats",
    "graphs.TrainingStats": "replays eager_calls count",
    "graphs.PoolStats": "hits misses evictions count bytes",
    "graphs.Recording": "",
}


def find(path):
    item = regretta
    for name in path.split("."):
        item = getattr(item, name)
    return item


def within(owner):
    """The listed names that belong to a module or a class."""
    paths = (path.rpartition(".") for path in [*FUNCTIONS, *ATTRIBUTES])
    return {name for parent, _, name in paths if parent == owner and name != "__init__"}


def test_the_modules_have_these_names():
    assert set(regretta.__all__) == within("") | {"CARDS", "COMBOS", "__version__"}
    assert set(regretta.graphs.__all__) == within("graphs")


@pytest.mark.parametrize("path", ATTRIBUTES)
def test_a_class_has_these_members(path):
    members = [
        *vars(find(path)),
        *inspect.get_annotations(find(path)),
        *getattr(find(path), "__dataclass_fields__", ()),
    ]
    assert {name for name in members if name[0] != "_"} == within(path) | set(ATTRIBUTES[path].split())


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_function_has_these_parameters(path):
    parameters = [each for each in inspect.signature(find(path)).parameters.values() if each.name != "self"]
    positional, _, keywords = FUNCTIONS[path].partition("*")
    assert [each.name for each in parameters if each.kind != each.KEYWORD_ONLY] == positional.split()
    assert {each.name for each in parameters if each.kind == each.KEYWORD_ONLY} == set(keywords.split())
