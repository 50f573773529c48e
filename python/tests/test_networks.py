"""Functions and ONNX files as observers."""

import threading

import numpy as np
import onnx
import pytest
from conftest import command, lightness, peak, python, spots
from onnx import helper, numpy_helper

import revcor


@pytest.mark.parametrize("kind", ["categories", "bubbles"])
@pytest.mark.parametrize("form", ["scores", "indices", "names"])
def test_choices_in_any_form_give_the_map_of_what_is_used(kind, form):
    def network(images):
        scores = lightness(images) + 0.02 * np.random.default_rng(int(images.sum() * 255)).standard_normal(
            (len(images), 2)
        )
        return {"scores": scores, "indices": scores.argmax(1), "names": np.array(["left", "right"])[scores.argmax(1)]}[
            form
        ]

    study = spots(kind).simulate(network, trials=2000)
    trials = study.trials()
    assert len(trials) == 2000
    # 120 trials find the level for 75% correct to within a few points, and the rest stay there.
    assert trials[120:]["bubbles" if kind == "bubbles" else "contrast"].nunique() == 1
    assert 0.6 < trials[120:]["correct"].mean() < 0.9
    row, column = peak(study.analyze().map("z", category="left" if kind == "bubbles" else None))
    assert 3 <= row < 7 and 2 <= column < 6


@pytest.mark.parametrize("options", [{}, {"format": "rating"}, {"format": "intervals"}, {"pairs": 3}])
def test_a_score_chooses_among_images_or_rates_one(options):
    study = revcor.new("two-image", "study", base=np.full((16, 24), 128), noise="white", trials=300, seed=1, **options)
    row, column = peak(study.simulate(lightness, classes=1).analyze().map("average"))
    assert 9 <= row < 13 and 17 <= column < 21


def test_the_network_sees_the_stored_stimuli_on_the_callers_thread_whatever_the_batch():
    seen = []

    def network(images):
        assert threading.current_thread() is threading.main_thread() and images.dtype == np.float32
        seen.append(images)
        return images[:, 1, 2, 3]

    study = revcor.new("categories", "study", base=np.random.default_rng(1).random((6, 9, 3)), seed=1)
    first = study.simulate(network, trials=70).trials()
    assert [len(batch) for batch in seen] == [64, 6]
    assert np.array_equal(np.concatenate(seen).transpose(0, 2, 3, 1), study.stimuli("sim1") / np.float32(255))
    assert np.array_equal(first["value"].astype(np.float32), np.concatenate(seen)[:, 1, 2, 3])
    assert study.simulate(network, trials=70, batch=9, replace=True).trials().equals(first)


def test_a_probe_is_of_the_odds_of_a_class_unless_its_output_is_asked_for():
    def network(images):
        return np.pad(10 * lightness(images), [(0, 0), (0, 1)])

    for folder, answer in [("odds", None), ("score", "score")]:
        revcor.probe(folder, np.full((16, 24), 200), network, target=1, trials=100, answer=answer)
    odds, score = (revcor.Study(folder).trials()["value"] for folder in ("odds", "score"))
    logits = network(revcor.Study("odds").stimuli("sim1")[:, None] / 255)
    assert np.allclose(score, logits[:, 1], atol=1e-4)
    assert np.allclose(odds, logits[:, 1] - np.logaddexp(logits[:, 0], 0), atol=1e-4)


@pytest.mark.parametrize("form", [np.int64, np.float32, np.str_])
def test_a_probe_of_labels_is_of_keeping_the_whole_images_label(form):
    def classifier(images):
        return np.where(images[:, 0, 5, 17] > 0.65, 2, 9).astype(form)

    assert peak(revcor.probe("study", np.full((16, 24), 200), classifier).map("z")) == (5, 17)
    study = revcor.Study("study").simulate(classifier, trials=100, replace=True)
    assert set(study.trials()["value"]) == {0, 1}
    assert np.array_equal(study.trials()["value"], study.stimuli("sim1")[:, 5, 17] > 0.65 * 255)


def test_a_probe_takes_another_label_or_integers_as_scores_if_asked():
    def network(images):
        return np.where(images[:, 0, 5, 17] > 0.65, 2, 9)

    for folder, options in [("other", {"target": 9}), ("scores", {"answer": "score"})]:
        assert peak(-revcor.probe(folder, np.full((16, 24), 200), network, **options).map("z")) == (5, 17)


def test_a_large_object_is_told_from_its_background():
    results = revcor.probe("study", np.full((64, 64), 220), lambda images: images[:, 0, :40].mean((1, 2)))
    z, marks = results.map("z"), results.map("significant")
    assert marks[8:32, 8:56].mean() > 0.9 and not marks[56:].any() and abs(z[56:].mean()) < 1.5


def test_a_network_can_run_in_episodes():
    study = spots("wang2011-td", sigma=2)
    settings = study.folder / "study.toml"
    settings.write_text(settings.read_text().replace("practice_accuracy = 0.9", "practice_accuracy = 0"))
    assert "exploit" in set(study.simulate(lambda images: lightness(images).argmax(1), trials=2000).trials()["mode"])


def fail(_):
    raise ZeroDivisionError("out of memory")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (fail, "raised ZeroDivisionError: out of memory"),
        (lambda scores: scores[1:], r"shape \[9\] for 10 images"),
        (lambda scores: np.where(np.arange(10) == 4, np.nan, scores), "a score of NaN"),
        (lambda scores: None, "returned NoneType"),
        (lambda scores: np.stack([scores] * 3, 1), "3 scores an image"),
        (lambda scores: np.full(10, 2), "category 2"),
        (lambda scores: np.zeros(10, int), "choices for some images and scores for others"),
    ],
)
def test_a_fault_gives_a_clear_error_and_keeps_the_finished_trials(fault, words):
    study, calls = revcor.new("categories", "study", base=np.full((4, 4), 128)), []

    def network(images):
        calls.append(None)
        return images[:, 0, 1, 1] if len(calls) <= 3 else fault(images[:, 0, 1, 1])

    with pytest.raises(revcor.ObserverError, match=f"{words}.*30 trials finished") as caught:
        study.simulate(network, trials=100, batch=10)
    assert isinstance(caught.value.__cause__, ZeroDivisionError) == (fault is fail)
    assert len(study.trials()) == 30

    with pytest.raises(revcor.ObserverError):
        study.simulate(fail, replace=True)
    assert len(study.trials()) == 30, "nothing is replaced until there are new trials"


def test_ctrl_c_in_the_network_keeps_the_finished_trials():
    study, calls = revcor.new("categories", "study", base=np.full((4, 4), 128)), []

    def network(images):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return images[:, 0, 1, 1]

    with pytest.raises(KeyboardInterrupt), pytest.warns(revcor.RevcorWarning, match="20 trials finished"):
        study.simulate(network, batch=10)
    assert len(study.trials()) == 20


def test_a_killed_run_keeps_all_but_its_last_second():
    study = revcor.new("categories", "study", base=np.full((4, 4), 128))
    script = """
import os, time, revcor
calls = []
def network(images):
    calls.append(time.sleep(1.05))
    return images[:, 0, 1, 1] if len(calls) < 3 else os._exit(9)
revcor.Study("study").simulate(network, batch=10)
"""
    with python(script) as process:
        assert process.wait() == 9
    assert list(study.trials()["trial"]) == list(range(1, 21))


def save_onnx(path, dimensions, weights):
    nodes = [helper.make_node("Flatten", ["images"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["scores"])]
    ends = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in [("images", dimensions), ("scores", None)]
    ]
    graph = helper.make_graph(nodes, "linear", ends[:1], ends[1:], [numpy_helper.from_array(weights, "w")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


@pytest.mark.parametrize("dimensions", [["n", 3, 6, 9], [1, 3, 6, 9], [7, 6, 9, 3]])
def test_an_onnx_file_scores_as_the_same_network_in_numpy(dimensions):
    random = np.random.default_rng(1)
    weights = random.standard_normal((3 * 6 * 9, 4)).astype(np.float32)
    save_onnx("net.onnx", dimensions, weights)
    study = revcor.new("categories", "study", base=random.random((6, 9, 3)))
    command("simulate study --trials 80 --observer onnx:file=net.onnx,normalise=imagenet,class=3+1")
    images = (study.stimuli("sim1") / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    scores = (images if dimensions[3] == 3 else images.transpose(0, 3, 1, 2)).reshape(80, -1) @ weights
    assert np.allclose(study.trials()["value"], scores[:, 3] - scores[:, 1], atol=1e-3)
    assert np.array_equal(study.trials()["response"] == "yes", scores[:, 3] > scores[:, 1])


def test_the_command_probes_an_onnx_network_of_another_size():
    weights = np.zeros((1, 16, 16, 3), np.float32)
    weights[0, 3:5, 10:12, 2] = 1
    save_onnx("net.onnx", ["n", 1, 16, 16], weights.reshape(-1, 3))
    np.save("image.npy", np.full((32, 48), 0.8))
    assert "best class for the whole image is 2" in command(
        "probe study --image image.npy --observer onnx:file=net.onnx"
    )
    row, column = peak(revcor.Results("study").map())
    assert 6 <= row < 10 and 30 <= column < 36
    model = onnx.load("net.onnx")
    model.graph.node.append(helper.make_node("ArgMax", ["scores"], ["label"], axis=1, keepdims=0))
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("label", onnx.TensorProto.INT64, None))
    weights[..., 0] = 0.95 * weights[..., 2].sum() / 256
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(weights.reshape(-1, 3)[:, ::-1].copy(), "w"))
    onnx.save(model, "labels.onnx")
    assert "whether it answers 0" in command("probe labels --image image.npy --observer onnx:file=labels.onnx")
    row, column = peak(revcor.Results("labels").map("z"))
    assert 6 <= row < 10 and 30 <= column < 36
    with pytest.raises(revcor.ObserverError, match="no class 3"):
        revcor.probe("other", "image.npy", "onnx:file=net.onnx", target=3)
    with pytest.raises(revcor.InputError, match=r"image\.npy"):
        revcor.probe("other", "image.npy", "onnx:file=image.npy")
    with pytest.raises(revcor.InputError, match="no study.toml"):
        revcor.Study("other")


@pytest.mark.parametrize(("channels", "kind"), [(3, "FLOAT"), (1, "FLOAT"), (3, "UINT8")])
def test_an_onnx_file_with_dropout_open_channels_or_bytes(channels, kind):
    weights = np.random.default_rng(1).standard_normal((channels * 6 * 9, 1)).astype(np.float32)
    save_onnx("net.onnx", ["n", "channels", 6, 9], weights)
    model = onnx.load("net.onnx")
    model.graph.input[0].CopyFrom(
        helper.make_tensor_value_info("given", getattr(onnx.TensorProto, kind), ["n", "channels", 6, 9])
    )
    model.graph.node.insert(0, helper.make_node("Dropout", ["floats"], ["images"]))
    model.graph.node.insert(0, helper.make_node("Cast", ["given"], ["floats"], to=onnx.TensorProto.FLOAT))
    onnx.save(model, "net.onnx")
    study = revcor.new("categories", "study", base=np.full((6, 9), 128))
    command("simulate study --trials 20 --observer onnx:file=net.onnx")
    levels = np.tile(study.stimuli("sim1").reshape(20, -1), channels) / (1 if kind == "UINT8" else 255)
    assert np.allclose(study.trials()["value"], (levels @ weights)[:, 0], atol=0.01)
