"""A challenge's `packages` are in the sandbox, and their values cross."""

import pytest

from grader import Grader

PACKAGES = 'packages = ["pandas", "scikit-learn", "matplotlib"]'


def test_pandas(passes, backend):
    passes(
        """
        def summarise(frame): return frame.groupby(["site", "day"], observed=True).agg(total=("load", "sum"))
        def copied(value): return value.copy() if hasattr(value, "copy") else [value][0]
        def add_column(frame): frame["double"] = frame["load"] * 2
        def look(frame): return len(frame)
        """,
        """
        import numpy as np
        import pandas as pd
        import pytest
        from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal
        import reference
        from solution import *

        @pytest.fixture
        def frame():
            return pd.DataFrame({
                "site": pd.Categorical(["b", "a", "b"], categories=["b", "a", "c"], ordered=True),
                "day": pd.to_datetime(["2026-03-29", "2026-03-30", "2026-03-29"]).tz_localize("Europe/Paris"),
                "load": [1.5, np.nan, 2],
                "name": ["x", None, "é"],
                "count": pd.array([1, None, 3], dtype="Int64"),
                "mixed": [1, "a", None],
                "wait": pd.to_timedelta([1, 2, None], unit="h"),
                "month": pd.period_range("2026-01", periods=3, freq="M"),
                "band": pd.cut([1, 5, 9], [0, 4, 10]),
            }, index=pd.date_range("2026-01-01", periods=3, name="seen"))

        def test_grouped(frame):
            assert_frame_equal(summarise(frame), reference.summarise(frame))

        def test_round_trips(frame):
            for value in (frame, frame.iloc[:0], frame[[]], frame[["load", "load"]], frame.reset_index(), frame.T):
                assert_frame_equal(copied(value), value, check_exact=True)
            for name in frame:
                assert_series_equal(copied(frame[name]), frame[name])
                assert_index_equal(copied(pd.Index(frame[name])), pd.Index(frame[name]))
            assert copied(frame["day"].iloc[0]) == frame["day"].iloc[0] and copied(pd.NA) is pd.NA

        def test_in_place(frame):
            before = frame.copy()
            look(frame)
            assert_frame_equal(frame, before)
            add_column(frame)
            assert frame["double"].iloc[0] == 3
        """,
        backend,
        toml=PACKAGES,
    )


def test_a_fitted_model_and_a_returned_axes(passes, backend):
    passes(
        """
        import matplotlib.pyplot as plt
        from sklearn.cluster import KMeans
        from sklearn.linear_model import LogisticRegression

        def fit(rows, labels): return LogisticRegression().fit(rows, labels)
        def clusters(rows): return KMeans(2, n_init=1, random_state=0).fit_predict(rows)
        def plot(recall, precision):
            figure, axes = plt.subplots()
            axes.plot(recall, precision)
            axes.set_xlabel("Recall")
            figure.savefig("curve.png")
            plt.show()
            return axes
        """,
        """
        import numpy as np
        from matplotlib.axes import Axes
        from sklearn.linear_model import LogisticRegression
        from solution import *

        ROWS = np.array([[0.0], [1], [8], [9]])

        def test_fit():
            model = fit(ROWS, [0, 0, 1, 1])
            assert isinstance(model, LogisticRegression) and model.coef_.shape == (1, 1)
            assert list(model.predict([[0.5], [10]])) == [0, 1] and len(set(clusters(ROWS))) == 2

        def test_plot():
            axes = plot([0.5, 1], [1, 0.6])
            assert isinstance(axes, Axes) and axes.get_xlabel() == "Recall" and len(axes.lines) == 1
            np.testing.assert_array_equal(axes.lines[0].get_xydata(), [[0.5, 1], [1, 0.6]])
        """,
        backend,
        toml=PACKAGES,
    )


@pytest.mark.docker
def test_the_image_is_built_once_for_a_set(make_challenge, capsys):
    hidden = "from solution import x\ndef test_x(): assert x == 1"
    for toml in (PACKAGES, 'packages = ["matplotlib", "scikit-learn", "pandas"]'):
        capsys.readouterr()
        challenge = make_challenge("import pandas\nx = 1", hidden, toml=toml)
        with Grader("docker") as grader:
            assert grader.grade(challenge, challenge / "reference.py").score == 1
    assert "Building" not in capsys.readouterr().err


def test_native_names_a_package_that_is_not_installed(native_grader, make_challenge, solution):
    challenge = make_challenge("x = 1", "def test_x(): pass", toml='packages = ["pandas>=999"]')
    report = native_grader.grade(challenge, solution("x = 1"))
    assert report.status == "grader_error"
    assert "pip install 'pandas>=999'" in report.message
