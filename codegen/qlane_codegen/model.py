"""Formats and operators, as the package's TOML files describe them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Selector = Sequence[str]
"""Names and tags of formats. A format needs to have one of them."""

Condition = Mapping[str, Selector]
"""A selector for each of some roles, or the values of `layout` or `paths`. All need to match."""


@dataclass(frozen=True)
class Format:
    name: str
    storage: str
    bytes: int
    tags: Sequence[str] = ()
    short: str = ""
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
    """Narrows the formats of later roles by those of earlier ones."""

    require: Condition


@dataclass(frozen=True, kw_only=True)
class Member(Conditional):
    """A type or constant of the variant's class."""

    code: str
    doc: str = ""


@dataclass(frozen=True, kw_only=True)
class Field(Conditional):
    """Describes a field of Params. Of several with one name, a variant has the last that fits."""

    name: str
    type: str
    doc: str
    default: str = "{}"
    value: str = ""  # what Op gets, if not the field as it is


@dataclass(frozen=True, kw_only=True)
class Kernels(Conditional):
    """Kernel keys that one precompiled source instantiates."""

    source: str
    keys: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Family(Conditional):
    """The stock list <name>Variants. A variant is in the last that fits, or else its template's."""

    name: str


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

    With `base = "NAME"`, or a list of names, it extends those files of operators/bases/: tables
    merge, lists are appended to, and other values are replaced.

    Its text may use $operator (with the layout, if any), $suffix, the words of its layout, $ROLE
    for a format's name, $ROLE_storage for its element type, $ROLE_kernel for its type in a kernel
    key, and $ROLE_bytes for that type's size.

    run() takes `inputs`, `arguments`, `state` and `outputs`, in that order.
    """

    name: str
    template: str  # the class template in qlane/ops/, or a class if it takes no arguments
    header: str  # its file
    suffix: str  # a variant is named $operator_<suffix>
    doc: str
    run_doc: str
    inputs: Mapping[str, str]  # the tensors whose shapes decide the output's, name: element type
    outputs: Mapping[str, str]
    roles: Condition = field(default_factory=dict)  # template argument: the formats that it takes
    implied: Mapping[str, str] = field(default_factory=dict)  # other role: its only format
    layouts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # the default first
    geometry: str = ""  # its shape rule in geometry.py, if a spec may fix its window or shapes
    params: Sequence[str] = ()  # the fields of Op::Params in order; `target` is last unless listed
    arguments: Mapping[str, str] = field(default_factory=dict)  # name: its whole type
    state: Mapping[str, str] = field(default_factory=dict)  # tensors that run() reads and updates
    kernels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # precompiled source: keys
    conditional_kernels: Sequence[Kernels] = ()
    template_arguments: Sequence[str] = ()  # the default is the formats of the roles
    optional_inputs: Mapping[str, str] = field(default_factory=dict)  # name: type, of a 2nd run()
    packs_weights: bool = False
    needs_workspace: bool = False
    rules: Sequence[Rule] = ()
    members: Sequence[Member] = ()
    fields: Sequence[Field] = ()
    families: Sequence[Family] = ()
    cadence: Cadence | None = None
