"""The CARIBU method, as published: one length scale a knob, its priors, and μ + β·σ."""

from typing import Any, ClassVar

from gpytorch.kernels import MaternKernel, ScaleKernel
from gpytorch.priors import GammaPrior
from xopt.generators.bayesian import UpperConfidenceBoundGenerator
from xopt.generators.bayesian.models.standard import StandardModelConstructor

from accgui.tuning.catalogue import to_xopt_beta


class CaribuGenerator(UpperConfidenceBoundGenerator):
    """As in any Xopt UCB, its `beta` is the square of the published β."""

    name: ClassVar[str] = "caribu"

    def __init__(self, vocs: Any, **settings: Any) -> None:
        kernels = {
            name: ScaleKernel(
                MaternKernel(
                    nu=2.5, ard_num_dims=vocs.n_variables, lengthscale_prior=GammaPrior(3.0, 6.0)
                ),
                outputscale_prior=GammaPrior(2.0, 0.15),
            )
            for name in vocs.output_names
        }
        published = {
            "beta": to_xopt_beta(2),
            "gp_constructor": StandardModelConstructor(covar_modules=kernels),
        }
        super().__init__(vocs=vocs, **published | settings)
