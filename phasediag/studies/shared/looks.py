"""How the built-in studies are shown."""

from dataclasses import replace

from phasediag.sweep.presentation import Look, Presentation, Word
from phasediag.sweep.study import Options, Study

PATTERNS, OVERLAP = "patterns per dimension α", "overlap R"
_OVERLAP = Look(quantity=OVERLAP, order_parameter=True)
SEPARATION = "cluster separation ρ"
_PLANE = ("sigma", "rho")  # as Fig. 6 has them

_GREEK = {"beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "theta": "θ", "kappa": "κ"}
_GREEK |= {"lambda": "λ", "mu": "μ", "nu": "ν", "rho": "ρ", "sigma": "σ", "tau": "τ"}
_PARAMETERS = {name: Look(letter) for name, letter in _GREEK.items()} | {
    "alpha": Look("α", role="control"),
    "noise": Look(usual=0),
    "flip": Look(usual=0),
}

PHASES = Presentation(
    figure="phases",
    plane=_PLANE,
    looks={
        "phase": Look(
            words={
                "variance": Word("S: variance learning, from α_c", "#eef4fb", "S"),
                "continuous": Word("continuous learning, from α_c", "#ffffff", "continuous"),
                "first_order_above": Word(
                    "onset at α_c, then a jump at α_1 > α_c", "#6e6e6e", "onset, then jump"
                ),
                "first_order_below": Word("a jump first, at α_1 < α_c", "#c9c9c9", "jump first"),
                "unlearnable": Word("nothing to learn", "#000000"),
            }
        ),
        **{f"alpha_{index.lower()}": Look(f"α_{index}", PATTERNS) for index in "c1G2"},
        **dict.fromkeys(("r_1", "r_g"), _OVERLAP),
    },
)

CURVES = Presentation(
    outputs=("r_bayes", "r_amp", "r_opt", "r_pca"),
    plane=_PLANE,
    looks={
        "r_bayes": replace(_OVERLAP, symbol="Bayes"),
        "r_amp": replace(_OVERLAP, symbol="AMP"),
        "r_opt": replace(_OVERLAP, symbol="metastable branch", branch_of="r_bayes"),
        "r_pca": replace(_OVERLAP, symbol="PCA"),
        "mmse": Look("MMSE", "error", order_parameter=True),
        "generalization_error": Look(quantity="error", order_parameter=True),
    },
)

_PAIRS = {
    "critical": "loop born",
    "alpha_1_is_alpha_c": "α_1 = α_c",
    "alpha_g_is_alpha_c": "α_G = α_c",
}
_LINES = {"variance": Look("end of S", SEPARATION)} | {
    f"{name}_{side}": Look(f"{symbol}, {side}", SEPARATION)
    for side in ("lower", "upper")
    for name, symbol in _PAIRS.items()
}
BOUNDARIES = Presentation(figure="boundaries", outputs=tuple(_LINES), looks=_LINES)

POTENTIAL = Presentation(
    plane=_PLANE,
    looks={"design_r": Look("R_opt"), "overlap": _OVERLAP, "stability": Look(role="stability")},
)

_ESTIMATORS = {
    "pca": "PCA",
    "hebb": "Hebb",
    "amp": "AMP",
    "amp-informed": "AMP, informed",
    "potential-informed": "potential, informed",
    "kmeans-sdp": "k-means SDP",
}
SIMULATION = Presentation(
    figure="simulation",
    plane=_PLANE,
    looks={
        "estimator": Look(words={name: Word(label) for name, label in _ESTIMATORS.items()}),
        "n": Look("N", role="size"),
        "sampling": Look(role="setting"),
        "max_iter": Look(role="setting"),
        "overlap": _OVERLAP,
        "overlap_theory": _OVERLAP,
        "converged": Look(role="convergence"),
    },
)

_REGIMES = {"tight": "#0072b2", "denoises": "#009e73", "fails": "#e69f00"}
CLUSTERING = Presentation(
    looks={
        "regime": Look(words={name: Word(colour=colour) for name, colour in _REGIMES.items()}),
        "tol": Look(role="setting"),
        "converged": Look(role="convergence"),
        "denoising_mse": Look("denoised points", "mean squared error"),
        "raw_mse": Look("raw points", "mean squared error"),
        "center_mse": Look("rounded centres", "mean squared error"),
    }
)

VORONOI = Presentation(
    looks={
        "samples": Look(role="setting"),
        "to_voronoi_means": Look("from Voronoi means", "centroid error"),
        "to_centers": Look("from true centres", "centroid error"),
    }
)

_LAWS = {
    "two-cluster": "two clusters",
    "linear": "linear labels",
    "relu": "ReLU",
    "phase-retrieval": "phase retrieval",
}


def shown(study: Study, presentation: Presentation) -> Study:
    """The study with that presentation, and the looks of the parameters that studies share."""
    shared = {p.name: _PARAMETERS[p.name] for p in study.parameters if p.name in _PARAMETERS}
    return replace(study, presentation=replace(presentation, looks=shared | presentation.looks))


def shown_with_model(study: Study, presentation: Presentation) -> Study:
    """The same, for a study whose options hold a law and a prior."""
    return shown(study, replace(presentation, subject=model_name(study.options)))


def model_name(options: Options) -> str:
    """The law and, unless it is the sphere, the prior, from options in their recorded spelling."""
    law, prior = options.get("law") or "two-cluster", options.get("prior") or "spherical"
    return _name(law) if prior == "spherical" else f"{_name(law)}, {_name(prior)} prior"


def _name(option: object) -> str:
    match option:
        case {"pdf": formula}:
            return f"pdf ∝ {formula}"
        case {"probability": formula}:
            return f"P(+1) = {formula}"
        case {"weights": [*weights]}:
            return f"{len(weights)}-component mixture"
        case {"weights": _}:
            return "Gaussian"
    return _LAWS.get(str(option), str(option).partition(" given in Python")[0])
