"""Formats, operators and variants, as the TOML files describe them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Template

Selector = Sequence[str]
"""Names and tags of formats. A format needs to have one of them."""

Condition = Mapping[str, Selector]
"""A selector for each of some roles. All need to match."""


@dataclass(frozen=True)
class Format:
    name: str
    storage: str
    bytes: int
    tags: Sequence[str] = ()
    kernel_type: str = ""

    def matches(self, selector: Selector) -> bool:
        return self.name in selector or any(tag in selector for tag in self.tags)


@dataclass(frozen=True, kw_only=True)
class Conditional:
    """Part of an operator that only some of its variants have."""

    when: Condition = field(default_factory=dict)
    unless: Condition = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Rule(Conditional):
    """Narrows the formats that go together."""

    require: Condition


@dataclass(frozen=True, kw_only=True)
class Member(Conditional):
    """A type or constant of the variant's class."""

    code: str
    doc: str = ""


@dataclass(frozen=True, kw_only=True)
class Field(Conditional):
    """Describes a field of Params. Several may share a name if no variant has two of them."""

    name: str
    type: str
    doc: str
    default: str = "{}"


@dataclass(frozen=True, kw_only=True)
class Kernels(Conditional):
    """Kernel keys that one precompiled source instantiates."""

    source: str
    keys: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Cadence:
    """The typed names that upstream gives to some variants of an operator."""

    suffixes: Sequence[str]  # the variants that have them
    header: str  # in qlane/compat/cadence/
    roles: Sequence[str]  # whose storage types are the template arguments of the functions
    functions: Mapping[str, str]  # typed name: the function template that it calls
    arguments: Mapping[str, str]  # name: type


@dataclass(frozen=True, kw_only=True)
class Operator:
    """A file in operators/.

    With `base = "NAME"` it extends operators/bases/NAME.toml: tables merge, lists are appended to,
    and other values are replaced.

    Its text may use $operator, $suffix, $ROLE for a format's name, $ROLE_storage for its element
    type, $ROLE_bytes for that type's size, and $ROLE_kernel for its type in a kernel key.

    run() takes `inputs`, `arguments`, `state` and `outputs`, in that order.
    """

    name: str
    template: str  # the class template in qlane/ops/, or a class if it takes no arguments
    header: str  # its file
    suffix: str  # a variant is named <prefix>_<suffix>
    doc: str
    run_doc: str
    inputs: Mapping[str, str]  # the tensors whose shapes decide the output's, name: element type
    outputs: Mapping[str, str]
    prefix: str = "$operator"
    family: str = ""  # its variants form the list <family>Variants; the default is `template`
    roles: Condition = field(default_factory=dict)  # template argument: the formats that it takes
    params: Sequence[str] = ()  # the fields of the template's own Params but `target`, in its order
    arguments: Mapping[str, str] = field(default_factory=dict)  # name: its whole type
    state: Mapping[str, str] = field(default_factory=dict)  # tensors that run() reads and updates
    kernels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # precompiled source: keys
    conditional_kernels: Sequence[Kernels] = ()
    constants: Sequence[str] = ()  # template arguments before the formats
    optional_inputs: Mapping[str, str] = field(default_factory=dict)  # name: type, of a 2nd run()
    packs_weights: bool = False
    needs_workspace: bool = False
    rules: Sequence[Rule] = ()
    members: Sequence[Member] = ()
    fields: Sequence[Field] = ()
    cadence: Cadence | None = None


@dataclass(frozen=True)
class Variant:
    operator: Operator
    formats: Mapping[str, Format]  # by role, in the operator's order

    @property
    def suffix(self) -> str:
        return Template(self.operator.suffix).substitute(self._format_words())

    @property
    def name(self) -> str:
        return f"{self.fill(self.operator.prefix)}_{self.suffix}"

    @property
    def family(self) -> str:
        if "weight" in self.formats and self.formats["weight"].matches(["4-bit"]):
            return f"Nibble{self.operator.template}"
        return self.operator.family or self.operator.template

    @property
    def native_type(self) -> str:
        arguments = [*self.operator.constants, *(each.name for each in self.formats.values())]
        return self.operator.template + (f"<{', '.join(arguments)}>" if arguments else "")

    @property
    def kernels(self) -> list[tuple[str, str]]:
        """Each key that it needs, after the precompiled source that has it."""
        conditional = filter(self.has, self.operator.conditional_kernels)
        groups = [*self.operator.kernels.items(), *((one.source, one.keys) for one in conditional)]
        return [(source, self.fill(key)) for source, keys in groups for key in keys]

    @property
    def run_signatures(self) -> list[dict[str, str]]:
        """For each overload of run(), the arguments before the workspace, name: type."""
        operator = self.operator
        read = {name: f"const View<const {each}>&" for name, each in operator.inputs.items()}
        optional = {name: f"const {each}&" for name, each in operator.optional_inputs.items()}
        written = {**operator.state, **operator.outputs}
        views = {name: f"const View<{each}>&" for name, each in written.items()}
        extras = [{}, optional] if optional else [{}]
        return [{**read, **operator.arguments, **extra, **views} for extra in extras]

    @property
    def fields(self) -> list[Field]:
        """The fields of its Params."""
        own = {each.name: each for each in self.operator.fields if self.has(each)}
        return [own[name] for name in self.operator.params if name in own]

    @property
    def op_fields(self) -> list[str]:
        """The fields of Op::Params that it sets, in their order."""
        names = dict.fromkeys([*self.operator.params, "target"])
        return [name for name in names if name in {"target", *(one.name for one in self.fields)}]

    @property
    def cadence_functions(self) -> dict[str, str]:
        cadence = self.operator.cadence
        if cadence is None or self.suffix not in cadence.suffixes:
            return {}
        return {self.fill(name): self.fill(callee) for name, callee in cadence.functions.items()}

    def fill(self, text: str) -> str:
        """Replaces the placeholders in text of the operator."""
        return Template(text).substitute(
            self._format_words(), operator=self.operator.name, suffix=self.suffix
        )

    def has(self, part: Conditional) -> bool:
        return self._meets(part.when) and not (part.unless and self._meets(part.unless))

    def _meets(self, condition: Condition) -> bool:
        return all(self.formats[role].matches(selector) for role, selector in condition.items())

    def _format_words(self) -> dict[str, str]:
        words = {}
        for role, each in self.formats.items():
            words[role] = each.name
            words[f"{role}_storage"] = each.storage
            words[f"{role}_bytes"] = str(each.bytes)
            words[f"{role}_kernel"] = each.kernel_type or each.storage
        return words


def select(formats: Iterable[Format], selector: Selector) -> dict[str, Format]:
    return {each.name: each for each in formats if each.matches(selector)}
