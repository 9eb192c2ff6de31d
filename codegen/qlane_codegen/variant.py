"""An operator with its formats chosen, and whatever else a spec has fixed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from string import Template

from .geometry import Extents, Geometry
from .model import Condition, Conditional, Field, Format, Operator

ACTIVATIONS = {"relu": "kRelu", "relu6": "kRelu6", "relu_n1_to_1": "kReluN1To1"}
"""Their names in a spec, and in FusedActivation."""


@dataclass(frozen=True)
class Variant:
    operator: Operator
    layout: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)  # by role, in the operator's order
    own_name: str = ""
    granularity: str = ""
    block_size: int = 0
    activation: str = ""
    geometry: Geometry = field(default_factory=Geometry)

    @property
    def operator_name(self) -> str:
        return f"{self.operator.name}_{self.layout}" if self.layout else self.operator.name

    @property
    def suffix(self) -> str:
        return self.fill(self.operator.suffix)

    @property
    def name(self) -> str:
        return self.own_name or f"{self.operator_name}_{self.suffix}"

    @property
    def family(self) -> str:
        families = [each.name for each in self.operator.families if self.has(each)]
        return families[-1] if families else self.operator.template

    @property
    def paths(self) -> str:
        """Which fast paths of a convolution it can reach, as ConvKernels names them."""
        if self.operator.geometry not in ("conv", "depthwise"):
            return "kAll"
        if self.geometry.groups == 1:
            return "kDense"
        if self.operator.geometry == "depthwise" or self.geometry.group_inputs == 1:
            return "kDepthwise"
        return "kDense" if self.geometry.shapes else "kAll"

    @property
    def native_type(self) -> str:
        operator = self.operator
        arguments = list(operator.template_arguments or (f"${role}" for role in operator.roles))
        if self.paths != "kAll":
            arguments.append(f"ConvKernels::{self.paths}")
        return operator.template + self.fill(f"<{', '.join(arguments)}>" if arguments else "")

    @property
    def kernels(self) -> list[tuple[str, str]]:
        """Each key that it needs, after the precompiled source that has it."""
        conditional = filter(self.has, self.operator.conditional_kernels)
        groups = [*self.operator.kernels.items(), *((one.source, one.keys) for one in conditional)]
        return [(source, self.fill(key)) for source, keys in groups for key in keys]

    @property
    def fixed_tensors(self) -> dict[str, tuple[str, Extents]]:
        """With fixed shapes, each tensor of run(), name: element type and extents."""
        shapes, operator = self.geometry.shapes, self.operator
        if shapes is None:
            return {}
        operands = zip(operator.inputs.items(), (shapes.input, shapes.weights), strict=False)
        return {
            **{name: (f"const {each}", extents) for (name, each), extents in operands},
            **{name: (each, shapes.output[-2:]) for name, each in operator.state.items()},
            **{name: (each, shapes.output) for name, each in operator.outputs.items()},
        }

    @property
    def run_signatures(self) -> list[dict[str, str]]:
        """For each overload of run(), the arguments before the workspace, name: type."""
        operator = self.operator
        read = {name: f"const View<const {each}>&" for name, each in operator.inputs.items()}
        optional = {name: f"const {each}&" for name, each in operator.optional_inputs.items()}
        written = {**operator.state, **operator.outputs}
        views = {name: f"const View<{each}>&" for name, each in written.items()}
        fixed = {name: f"const {name.capitalize()}&" for name in self.fixed_tensors}
        extras = [{}, optional] if optional else [{}]
        return [{**read, **operator.arguments, **extra, **views, **fixed} for extra in extras]

    @cached_property
    def applicable_fields(self) -> dict[str, Field]:
        """The fields of Op::Params that mean something for its formats."""
        own = {each.name: each for each in self.operator.fields if self.has(each)}
        return {name: own[name] for name in self.operator.params if name in own}

    @property
    def per_channel_fields(self) -> list[str]:
        fields = self.applicable_fields.values()
        return [each.name for each in fields if each.type.startswith("PerChannel")]

    @property
    def checks(self) -> list[str]:
        """What create() checks beyond Op: C++ expressions that give a Status."""
        checks = []
        weights = {"weights", "input_weights"} & self.applicable_fields.keys()
        if self.geometry.shapes:
            checks += [f'check_weight_shape("{f}", params.{f}, kWeightShape)' for f in weights]
        elif self.operator.geometry == "depthwise":
            checks.append("check_depthwise(kLayout, params.weights.shape())")
        if self.granularity == "per_tensor":
            checks += [f'check_per_tensor("{f}", params.{f})' for f in self.per_channel_fields]
        return checks

    @property
    def fields(self) -> list[Field]:
        """The fields of its own Params, but `target`."""
        fixed = self.fixed_values
        return [each for each in self.applicable_fields.values() if each.name not in fixed]

    @property
    def op_values(self) -> dict[str, str]:
        """The C++ value of each field of Op::Params that it sets, in their order."""
        values = {each.name: each.value or f"params.{each.name}" for each in self.fields}
        values |= self.fixed_values | {"target": "params.target"}
        return {name: values[name] for name in (*self.operator.params, "target") if name in values}

    @property
    def cadence_functions(self) -> dict[str, str]:
        cadence = self.operator.cadence
        if cadence is None or self.suffix not in cadence.suffixes:
            return {}
        return {self.fill(name): self.fill(callee) for name, callee in cadence.functions.items()}

    def fill(self, text: str) -> str:
        """Replaces the placeholders in text of the operator."""
        suffix = Template(self.operator.suffix).safe_substitute(self._words)
        return Template(text).substitute(self._words, suffix=suffix)

    def has(self, part: Conditional) -> bool:
        return self._meets(part.when) and not (part.unless and self._meets(part.unless))

    def _meets(self, condition: Condition) -> bool:
        return all(
            self.formats[key].matches(values)
            if key in self.formats
            else getattr(self, key) in values
            for key, values in condition.items()
        )

    @cached_property
    def fixed_values(self) -> dict[str, str]:
        """The C++ value of each field of Op::Params that the spec decides."""
        values = {name: str(flag).lower() for name, flag in self.geometry.transposes.items()}
        if self.granularity or self.geometry.shapes:  # the block size decides the packed size
            values["block_size"] = "kBlockSize" if self.block_size else "0"
        if self.activation:
            quantization = "params.output" if "output" in self.applicable_fields else "{}"
            values["clamp"] = f"fused_clamp<OutputFormat>(kActivation, {quantization})"
        if self.geometry.window:
            values["window"] = "kWindow"
        if self.geometry.groups:
            values["groups"] = "kGroups"
        if self.layout:
            values["layout"] = "kLayout"
        return {name: value for name, value in values.items() if name in self.applicable_fields}

    @cached_property
    def _words(self) -> dict[str, str]:
        words = {"operator": self.operator_name, **self.operator.layouts.get(self.layout, {})}
        for role, each in self.formats.items():
            words[role] = each.name
            words[f"{role}_storage"] = each.storage
            words[f"{role}_bytes"] = str(each.bytes)
            words[f"{role}_kernel"] = each.kernel_type or each.storage
        return words
