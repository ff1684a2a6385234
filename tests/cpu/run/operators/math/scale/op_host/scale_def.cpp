// y = factor * x, with the factor chosen by a template tiling key.
#include "register/op_def_registry.h"

namespace ops {
class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32});
        this->Attr("factor").AttrType(OPTIONAL).Int(2);
        this->AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Scale);
}  // namespace ops
