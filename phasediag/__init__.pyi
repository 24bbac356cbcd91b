"""The public names. `__init__.py` reads this list, and imports each on first use."""

from .errors import InputError as InputError
from .errors import PhasediagError as PhasediagError
from .errors import Stopped as Stopped
from .figures.curve import plot_curve as plot_curve
from .figures.result import plot_result as plot_result
from .kmeans.estimator import KMeansSDP as KMeansSDP
from .kmeans.sdp import SDPSolution as SDPSolution
from .kmeans.sdp import solve_kmeans_sdp as solve_kmeans_sdp
from .plot.style import save_figure as save_figure
from .simulation.amp import amp as amp
from .simulation.descent import minimize_optimal as minimize_optimal
from .simulation.descent import minimize_potential as minimize_potential
from .simulation.estimate import Estimate as Estimate
from .simulation.patterns import sample_patterns as sample_patterns
from .simulation.pca import hebb as hebb
from .simulation.pca import pca as pca
from .simulation.sdp import kmeans_sdp as kmeans_sdp
from .studies.run import run_sweep as run_sweep
from .sweep.results import Result as Result
from .sweep.results import open_result as open_result
from .theory.boundaries import Boundaries as Boundaries
from .theory.boundaries import boundaries as boundaries
from .theory.curves import Jump as Jump
from .theory.curves import LearningCurves as LearningCurves
from .theory.curves import alpha_at as alpha_at
from .theory.curves import free_entropy as free_entropy
from .theory.curves import jumps as jumps
from .theory.curves import learning_curves as learning_curves
from .theory.curves import stability_margin as stability_margin
from .theory.density import Density as Density
from .theory.laws import Law as Law
from .theory.mixture import Mixture as Mixture
from .theory.perceptron import Perceptron as Perceptron
from .theory.potentials import CustomPotential as CustomPotential
from .theory.potentials import OptimalPotential as OptimalPotential
from .theory.potentials import Potential as Potential
from .theory.potentials import hebb_potential as hebb_potential
from .theory.potentials import quadratic_potential as quadratic_potential
from .theory.saddle import PotentialSolution as PotentialSolution
from .theory.saddle import solve_potential as solve_potential
from .theory.thresholds import Phase as Phase
from .theory.thresholds import Thresholds as Thresholds
from .theory.thresholds import thresholds as thresholds
from .theory.two_cluster import TwoCluster as TwoCluster

__version__: str
