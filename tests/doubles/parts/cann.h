// The part of CANN's host API that the tests' operators use. It includes little, to compile quickly.
#pragma once
#include <initializer_list>

#if _GLIBCXX_USE_CXX11_ABI != 0
#error "CANN's libraries have the old C++ ABI"
#endif
#if !defined(__PIC__) || defined(__PIE__)
#error "host code goes into shared libraries"
#endif

extern "C" __attribute__((visibility("default"))) void Record(const char* text);

namespace ge {
using graphStatus = unsigned;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr const char *DT_FLOAT = "float32", *DT_FLOAT16 = "float16", *DT_INT32 = "int32", *FORMAT_ND = "ND";
}  // namespace ge

namespace gert {
struct TilingContext;
struct TilingParseContext;
struct InferShapeContext;
}  // namespace gert

namespace ops {
constexpr const char *REQUIRED = "required", *OPTIONAL = "optional";

class OpDef {
public:
    using Words = std::initializer_list<const char*>;
    explicit OpDef(const char* type) { Note("OpDef", {type}); }
    OpDef& Input(const char* name) { return Note("Input", {name}); }
    OpDef& Output(const char* name) { return Note("Output", {name}); }
    OpDef& ParamType(const char* type) { return Note("paramType", {type}); }
    OpDef& DataType(Words types) { return Note("dtype", types); }
    OpDef& Format(Words formats) { return Note("format", formats); }
    OpDef& AICore() { return *this; }
    OpDef& AddConfig(const char* unit) { return Note("AddConfig", {unit}); }
    OpDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*))
    {
        tiling_ = function;
        return *this;
    }

    OpDef& Note(const char* call, Words words)
    {
        Record(call);
        for (const char* word : words) {
            Record(" ");
            Record(word);
        }
        Record("\n");
        return *this;
    }

private:
    ge::graphStatus (*volatile tiling_)(gert::TilingContext*) = nullptr;
};
}  // namespace ops

struct Registration {
    explicit Registration(const char* text) { Record(text); }
    Registration& Tiling(ge::graphStatus (*function)(gert::TilingContext*))
    {
        tiling = function;
        return *this;
    }
    template <class CompileInfo>
    Registration& TilingParse(ge::graphStatus (*)(gert::TilingParseContext*))
    {
        Record("Own parse\n");
        return *this;
    }
    Registration& InferShape(ge::graphStatus (*function)(gert::InferShapeContext*))
    {
        inference = function;
        return *this;
    }
    ge::graphStatus (*volatile tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*volatile inference)(gert::InferShapeContext*) = nullptr;
};

#if defined(OP_PROTO_LIB)
#define OP_ADD(type) static Registration added##type("")
#elif defined(OP_TILING_LIB)
#define OP_ADD(type) static Registration added##type("Placeholder parse " #type "\n")
#else
#define OP_ADD(type) static type added##type(#type)
#endif

#ifdef DISABLE_COMPILE_V1
#define REG_OP(type) struct Proto##type {}
#else
#define REG_OP(type) static Registration proto##type = Registration("Proto " #type "\n")
#define OP_END_FACTORY_REG(type) Tiling(nullptr);
#endif

#define IMPL_OP_OPTILING(type) static Registration tiling##type = Registration("Tiling " #type "\n")
#define IMPL_OP_INFERSHAPE(type) static Registration inference##type = Registration("Inference " #type "\n")
#define BEGIN_TILING_DATA_DEF(name) struct name {
#define TILING_DATA_FIELD_DEF(type, name) Registration name{"Field " #type " " #name "\n"}
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(type, name) \
    static Registration class##type("Class " #type "\n");  \
    static name data##type;
