"""Fits a pruned tree and a forest, and puts them as the model file holds them."""

from typing import Any

from folds import family_folds
from questions import Sample
from sklearn import ensemble, tree  # type: ignore[import-not-found, import-untyped, unused-ignore]

# The strongest first, so that it wins a tie.
PRUNINGS = [0.04, 0.02, 0.01, 0.005, 0.002]
TREE_DEPTH = 6
# These keep the file small and a prediction short.
FOREST_TREES = 64
FOREST_LEAVES = 32


def fit(model: Any, samples: list[Sample]) -> Any:
    return model.fit([sample.inputs for sample in samples], [sample.answer for sample in samples])


def answers(model: Any, samples: list[Sample]) -> list[str]:
    return [str(answer) for answer in model.predict([sample.inputs for sample in samples])]


def fit_tree(samples: list[Sample], seed: int) -> Any:
    """Pruned as far as is best for families that it has not seen."""
    folds = list(family_folds(samples, seed))

    def pruned(strength: float, train: list[Sample]) -> Any:
        return fit(tree.DecisionTreeClassifier(max_depth=TREE_DEPTH, ccp_alpha=strength, random_state=seed), train)

    def right_answers(strength: float) -> int:
        return sum(
            answer == sample.answer
            for train, test in folds
            for answer, sample in zip(answers(pruned(strength, train), test), test, strict=True)
        )

    return pruned(max(PRUNINGS, key=right_answers), samples)


def fit_forest(samples: list[Sample], seed: int) -> Any:
    forest = ensemble.RandomForestClassifier(
        FOREST_TREES, max_leaf_nodes=FOREST_LEAVES, max_features=0.3, random_state=seed
    )
    return fit(forest, samples)


def export_tree(model: Any, input_names: list[str]) -> list[Any]:
    nodes = model.tree_

    def export(node: int) -> Any:
        children = [int(nodes.children_left[node]), int(nodes.children_right[node])]
        if children[0] < 0:
            return [round(part * nodes.weighted_n_node_samples[node]) for part in nodes.value[node][0]]
        name = input_names[nodes.feature[node]]
        return {"input": name, "threshold": float(nodes.threshold[node]), "children": children}

    return [export(node) for node in range(nodes.node_count)]


def export_question(pruned: Any, forest: Any, input_names: list[str]) -> dict[str, Any]:
    return {
        "classes": [str(name) for name in pruned.classes_],
        "tree": export_tree(pruned, input_names),
        "forest": [export_tree(each, input_names) for each in forest.estimators_],
    }
