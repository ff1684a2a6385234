// Copies x to y, or goes wrong in the way that `fault` names.
#include "register/op_def_registry.h"

namespace ops {
class Faulty : public OpDef {
public:
    explicit Faulty(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        this->Attr("fault").AttrType(OPTIONAL).String("");
        this->AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Faulty);
}  // namespace ops
