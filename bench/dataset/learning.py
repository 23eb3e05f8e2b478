"""Fits a pruned tree and a forest, and puts them as the model file holds them.

For a question with a scale they are regression trees that correct its estimate. Otherwise they name the plan.
"""

from statistics import quantiles
from typing import Any

from folds import family_folds
from questions import Question, Sample
from sklearn import ensemble, tree  # type: ignore[import-not-found, import-untyped, unused-ignore]

# The strongest first, so that it wins a tie.
PRUNINGS = [0.04, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005]
TREE_DEPTH = 6
# So that no leaf is one family's correction at one setting.
LEAST_LEAF_ROWS = 4
# These keep the file small and a prediction short.
FOREST_TREES = 64
PLAN_LEAVES = 32
CORRECTION_LEAVES = 96


def corrections(samples: list[Sample]) -> list[float]:
    """The outermost 2% are drawn in, since one disturbed measurement would outweigh many sound ones."""
    least, *_, most = quantiles([sample.correction for sample in samples], n=50, method="inclusive")
    return [min(max(sample.correction, least), most) for sample in samples]


def fit(question: Question, model: Any, samples: list[Sample]) -> Any:
    if question.scale:
        return model.fit([sample.inputs for sample in samples], corrections(samples))
    ballots = [(sample.inputs, plan, votes) for sample in samples for plan, votes in sample.votes.items() if votes]
    rows, plans, votes = zip(*ballots, strict=True)
    return model.fit(rows, plans, sample_weight=votes)


def answers(question: Question, model: Any, rows: list[list[float]]) -> list[str]:
    if question.scale:
        return list(map(question.corrected_class, rows, model.predict(rows)))
    return [str(answer) for answer in model.predict(rows)]


def loss(question: Question, model: Any, samples: list[Sample]) -> float:
    pairs = zip(model.predict([sample.inputs for sample in samples]), samples, strict=True)
    if question.scale:
        return float(sum(abs(given - sample.correction) for given, sample in pairs))
    return float(sum(-sample.votes[given] for given, sample in pairs))


def fit_tree(question: Question, samples: list[Sample], seed: int) -> Any:
    """Pruned as far as is best for families that it has not seen."""
    folds = list(family_folds(samples, seed))

    def pruned(strength: float, train: list[Sample]) -> Any:
        options = {"max_depth": TREE_DEPTH, "ccp_alpha": strength, "random_state": seed}
        if question.scale:
            return fit(question, tree.DecisionTreeRegressor(min_samples_leaf=LEAST_LEAF_ROWS, **options), train)
        return fit(question, tree.DecisionTreeClassifier(**options), train)

    def held_out_loss(strength: float) -> float:
        return sum(loss(question, pruned(strength, train), test) for train, test in folds)

    return pruned(min(PRUNINGS, key=held_out_loss), samples)


def fit_forest(question: Question, samples: list[Sample], seed: int) -> Any:
    options = {"n_estimators": FOREST_TREES, "max_features": 0.3, "random_state": seed}
    if question.scale:
        # Random thresholds make the correction change smoothly with a kernel's size.
        forest = ensemble.ExtraTreesRegressor(max_leaf_nodes=CORRECTION_LEAVES, min_samples_leaf=2, **options)
    else:
        forest = ensemble.RandomForestClassifier(max_leaf_nodes=PLAN_LEAVES, **options)
    return fit(question, forest, samples)


def export_tree(question: Question, model: Any) -> list[Any]:
    nodes = model.tree_

    def export(node: int) -> Any:
        children = [int(nodes.children_left[node]), int(nodes.children_right[node])]
        if children[0] >= 0:
            name = question.input_names[nodes.feature[node]]
            return {"input": name, "threshold": float(nodes.threshold[node]), "children": children}
        if question.scale:
            return float(nodes.value[node][0][0])
        return [round(part * nodes.weighted_n_node_samples[node]) for part in nodes.value[node][0]]

    return [export(node) for node in range(nodes.node_count)]


def export_question(question: Question, pruned: Any, forest: Any) -> dict[str, Any]:
    trees = {
        "tree": export_tree(question, pruned),
        "forest": [export_tree(question, each) for each in forest.estimators_],
    }
    if question.scale:
        scale = question.scale
        return {"classes": question.classes, "estimate": scale.estimate, "borders": scale.borders, **trees}
    return {"classes": [str(name) for name in pruned.classes_], **trees}
