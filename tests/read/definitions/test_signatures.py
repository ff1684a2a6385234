"""Ports, rows, attributes and settings, as ops-info and aclnn show them."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.model.aclnn import aclnn_functions
from opkit.model.dtypes import DTYPES
from opkit.model.ops_info import ops_info, ops_info_ini
from tests.read.definitions.sources import PORTS, UNIT, read, signature, source


def test_the_ini_section(tmp_path):
    assert ops_info_ini(signature(tmp_path, PORTS + 'Attr("n").Int();' + UNIT)).split() == [
        "[Demo]",
        *("input0.name=x", "input0.dtype=float32", "input0.format=ND"),
        *("input0.shape=all", "input0.paramType=required"),
        *("output0.name=y", "output0.dtype=float32", "output0.format=ND"),
        *("output0.shape=all", "output0.paramType=required"),
        *("attr.list=n", "attr_n.type=int", "attr_n.value=all", "attr_n.paramType=required"),
        *("dynamicCompileStatic.flag=true", "dynamicFormat.flag=true", "dynamicRankSupport.flag=true"),
        *("dynamicShapeSupport.flag=true", "needCheckSupport.flag=false", "precision_reduce.flag=true"),
        *(
            "prebuildPattern.value=Opaque",
            "coreType.value=AiCore",
            "opFile.value=demo",
            "opInterface.value=demo",
        ),
    ]


_DTYPE_LISTS = st.lists(
    st.sampled_from(["float16", "int8", "bool", "float32"]), min_size=1, max_size=3, unique=True
)


@given(_DTYPE_LISTS, _DTYPE_LISTS, _DTYPE_LISTS)
def test_rows_vary_slowest_and_then_each_list(tmp_path, first, rows, last):
    a, b, c = (
        "{" + ",".join(f"ge::{DTYPES[name].enumerator}" for name in names) + "}"
        for names in (first, rows, last)
    )
    body = f"""Input("a").DataTypeList({a}); Input("b").DataType({b}); Input("c").DataTypeList({c});
               Output("y").Follow("a"); {UNIT}"""
    found = zip(*(port.dtypes for port in signature(tmp_path, body).ports), strict=True)
    assert list(found) == [(x, row, z, x) for row, x, z in product(rows, first, last)]


def test_an_override_resets_the_param_type_and_leaves_followers_alone(tmp_path):
    body = """Input("x").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).ValueDepend(OPTIONAL);
        Output("y").Follow("x");
        OpAICoreConfig config; config.Input("x").DataType({ge::DT_INT8});
        config.Input("more").DataType({ge::DT_BOOL});
        AICore().AddConfig("ascend310p", config); config.ExtendCfgInfo("late.value", "1");"""
    (definition,) = read(tmp_path, source(body + UNIT)).definitions
    overridden = definition.units["ascend310p"]
    assert [(p.name, p.param_type, p.dtypes, p.value_depend) for p in overridden.ports] == [
        ("x", "required", ("int8",), "optional"),
        ("more", "required", ("bool",), ""),
        ("y", "required", ("float32",), ""),
    ]
    assert "late.value" not in overridden.settings
    assert definition.units["ascend910b"].inputs == definition.base.inputs != overridden.inputs


def test_a_base_that_only_overrides_complete_is_kept_as_written(tmp_path):
    body = """Input("x").DataType({ge::DT_MAX}).Format({ge::FORMAT_END}); Output("y"); OpAICoreConfig config;
        config.Input("x").DataType({ge::DT_INT8}).Format({ge::FORMAT_NCHW});
        config.Output("y").DataType({ge::DT_BOOL});
        AICore().AddConfig("ascend950", config);"""
    (definition,) = read(tmp_path, source(body)).definitions
    assert [port.name for port in definition.base.ports] == ["x", "y"]
    assert [port.formats for port in definition.units["ascend950"].ports] == [("NCHW",), ("ND",)]


def test_a_copy_of_a_port_is_not_the_port(tmp_path):
    body = (
        'auto copy = Input("x"); copy.ParamType(DYNAMIC); auto& port = Output("y"); port.ParamType(OPTIONAL);'
    )
    assert [port.param_type for port in signature(tmp_path, PORTS + body + UNIT).ports] == [
        "required",
        "optional",
    ]


def test_helpers_and_base_classes_reach_the_operator(tmp_path):
    text = """namespace ops {
        static void AddPort(OpDef& op,
        const std::string& name) { op.Input(name.c_str()).DataType({ge::DT_INT8}); }
        struct Common : OpDef { Common(const char* name) : OpDef(name) { AddPort(*this, "a"); } };
        struct Real : Common { explicit Real(const char* name); };
        Real::Real(const char* name) : Common(name) { AddPort(*this, "b");
        OpDef::AICore().AddConfig("ascend910"); }
        struct Heir : Real { using Real::Real; };
        using Alias = Real;
        OP_ADD(Alias); OP_ADD(Heir, optiling::CompileInfo);
        }"""
    found = [
        (d.op_type, [p.name for p in d.units["ascend910"].inputs]) for d in read(tmp_path, text).definitions
    ]
    assert found == [("Alias", ["a", "b"]), ("Heir", ["a", "b"])]


def test_a_local_name_hides_an_unqualified_one_only(tmp_path):
    before = "namespace ops { const ge::Format FORMAT_ND = ge::FORMAT_NCHW; } using namespace ge;"
    body = """Input("x").ParamType(REQUIRED).DataType({DT_INT8,
        ge::DataType::DT_BOOL}).Format({FORMAT_ND, ge::FORMAT_ND});
        const Option REQUIRED = OPTIONAL; Output("y").Follow("x").ParamType(REQUIRED);"""
    x, y = signature(tmp_path, body + UNIT, before).ports
    assert (x.formats, x.param_type, y.param_type) == (("NCHW", "ND"), "required", "optional")


@pytest.mark.parametrize(
    ("call", "type", "default"),
    [
        ("Float(1e-5)", "float", "1e-05"),
        ("Float(1)", "float", "1"),
        ("Float(16777217)", "float", "1.67772e+07"),
        ("Int(2.9)", "int", "2"),
        ("Int(ge::DT_INT16)", "int", "6"),
        ("Int(3).Int()", "int", "3"),
        ("Bool(2)", "bool", "true"),
        ("Version(1)", "bool", "false"),
        ('String("a" "中")', "str", "a中"),
        ("ListFloat({0.5f, 1})", "listFloat", "[0.5,1]"),
        ("ListBool({true, false})", "listBool", "[true,false]"),
        ("ListInt({})", "listInt", "[]"),
        ("ListListInt({{1}, {2, 3}})", "listListInt", "[[1],[2,3]]"),
    ],
)
def test_attribute_defaults(tmp_path, call, type, default):
    info = ops_info(signature(tmp_path, f'Attr("a").AttrType(OPTIONAL).{call}.AttrType(REQUIRED); {UNIT}'))
    assert info["attr_a"] == {"type": type, "value": "all", "paramType": "optional", "defaultValue": default}


def test_initial_values_are_listed_in_op_builds_order(tmp_path):
    body = """Output("y").DataType({ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT8, ge::DT_BF16})
        .InitValue({{ScalarType::FLOAT32, 1}, {ScalarType::FLOAT16, 0.5}, {ScalarType::INT8, -2},
        {ScalarType::FLOAT16, 0}});"""
    assert signature(tmp_path, body + UNIT).outputs[0].init_value == (
        '{ "is_list" : true, "int8": { "type": "int8", "value": -2 }, '
        '"bfloat16": { "type": "float16", "value": 0.000000 }, "float16": { '
        '"type": "float16", "value": 0.500000 }, '
        '"float32": { "type": "float32", "value": 1.000000 }}'
    )


def test_added_settings_and_hooks(tmp_path):
    body = """EnableFallBack().SetInferShape(ge::InAnotherFile); MC2().HcclGroup({"a", "b", "a"});
        OpAICoreConfig config;
        config.ExtendCfgInfo("jitCompile.flag", "static_false").ExtendCfgInfo("opFile.value", "other");
        AICore().SetTiling(&optiling::Tiling).SetCheckSupport(nullptr).AddConfig("ascend910b", config);"""
    (definition,) = read(tmp_path, source(body)).definitions
    assert definition.hooks == {"SetInferShape", "SetTiling"}
    assert list(definition.units["ascend910b"].settings.items()) == [
        ("jitCompile.flag", "static_false"),
        ("opFile.value", "other"),
        ("aclnnSupport.value", "support_aclnn"),
        ("prebuildPattern.value", "Opaque"),
        ("opInterface.value", "demo"),
        ("mc2.ctx", "mc2_context_0,mc2_context_1"),
    ]


def test_aclnn_functions(tmp_path):
    body = """Input("var").DataType({ge::DT_FLOAT});
        Input("new_shape").DataType({ge::DT_INT64}).ValueDepend(REQUIRED);
        Input("alpha").Scalar().To("var").ParamType(OPTIONAL).Version(2);
        Attr("pad_mode").AttrType(OPTIONAL).String("a");
        Output("var").DataType({ge::DT_FLOAT}); Output("parts").ParamType(DYNAMIC).Follow("var");"""
    functions = aclnn_functions(read(tmp_path, source(body + UNIT)).definitions[0].base)
    spelt = {
        name: ", ".join(p.c_type + p.name for p in parameters[:-2]) for name, parameters in functions.items()
    }
    end = "char *padModeOptional, const aclTensorList *partsOut"
    assert list(spelt) == [f"aclnnDemo{form}GetWorkspaceSize" for form in ("", "Tensor", "V2", "V2Tensor")]
    assert spelt["aclnnDemoGetWorkspaceSize"] == f"aclTensor *varRef, const aclIntArray *newShape, {end}"
    assert spelt["aclnnDemoV2TensorGetWorkspaceSize"] == (
        f"aclTensor *varRef, const aclTensor *newShape, const aclScalar *alphaOptional, {end}"
    )


@pytest.mark.parametrize(
    ("port", "call", "fields"),
    [
        ("Input", "ParamType(VIRTUAL)", {"paramType": "optional", "virtual": "true"}),
        ("Input", "ParamType(DYNAMIC)", {"paramType": "dynamic"}),
        ("Input", "ValueDepend(REQUIRED)", {"valueDepend": "required"}),
        ("Output", "OutputShapeDependOnCompute()", {"outputShapeDependOnCompute": "true"}),
    ],
)
def test_each_property_of_a_port_reaches_ops_info(tmp_path, port, call, fields):
    def described(calls):
        body = f'{port}("x").DataType({{ge::DT_INT64}}){calls}; {UNIT}'
        return ops_info(signature(tmp_path, body))[f"{port.lower()}0"]

    assert described(f".{call}") == described("") | fields
