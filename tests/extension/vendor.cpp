// The aclnn functions of the operators in test_on_stand_ins.py. As in CANN's loader, attributes are read by the
// first function, and the values of inputs only at the launch.
#include <cmath>
#include <cstring>

#define TAIL uint64_t *size, aclOpExecutor **executor
#define FIRST(name, ...) SECOND_FUNCTION(aclnn##name) extern "C" int aclnn##name##GetWorkspaceSize(__VA_ARGS__, TAIL)

static float* Dense(const aclTensor* tensor)
{
    TestRequireKind(tensor, "aclTensor");
    TestRequire(tensor->isDense && tensor->dtype == 0 && tensor->format == 2, "this is no dense ND tensor of floats");
    return static_cast<float*>(tensor->data);
}

FIRST(Twice, aclTensor* x, aclTensor* y)
{
    return Prepare(size, executor, [=] { for (int i = 0; i < x->count; ++i) Dense(y)[i] = 2 * Dense(x)[i]; });
}

FIRST(HalveRows, aclTensor* x, aclTensor* y)
{
    return Prepare(size, executor, [=] { memcpy(Dense(y), Dense(x), 4 * y->count); });
}

FIRST(Everything, aclTensorList* xs, aclTensor* total, aclIntArray* sizes, aclScalar* alpha, aclTensor* bias, double limit,
      char* mode, bool flag, aclIntArray* axes, aclFloatArray* weights, aclBoolArray* flags, aclTensor* echo,
      aclTensorList* copies, aclTensor* extra)
{
    if (axes != nullptr && axes->items.empty()) return 561103;
    const std::vector<float> attributes = {float(limit), float(mode[0]), float(flag), axes ? float(axes->items.back()) : -1,
                                           weights->items.back(), float(flags->items.back())};
    return Prepare(size, executor, [=] {
        TestRequireKind(sizes, "aclIntArray");
        TestRequireKind(alpha, "aclScalar");
        TestRequire(alpha->dtype == 0, "the scalar is not of its row's dtype");
        const float factor = *reinterpret_cast<float*>(alpha->bytes);
        for (size_t n = 0; n < xs->items.size(); ++n) {
            for (int i = 0; i < total->count; ++i) Dense(total)[i] += factor * (Dense(copies->items[n])[i] = Dense(xs->items[n])[i]);
        }
        std::copy(attributes.begin(), attributes.end(), Dense(echo));
        Dense(echo)[6] = sizes->items.back();
        Dense(echo)[7] = bias ? Dense(bias)[0] : -1;
        Dense(echo)[8] = extra != nullptr;
    });
}

FIRST(Layout, aclTensor* x, aclTensor* y)
{
    return Prepare(size, executor, [=] {
        const int64_t facts[] = {x->shape[0], x->shape[1], x->strides[0], x->strides[1], x->format, int64_t(x->storage.size()),
                                 x->storage[0], int64_t(*static_cast<float*>(x->data))};
        std::copy(facts, facts + 8, Dense(y));
    });
}

FIRST(ToNz, aclTensor* x, aclTensor* y)
{
    TestRequire(y->format == 29 && y->storage.size() == 4, "the output is not NZ");
    return Prepare(size, executor, [] {});
}

FIRST(ByHand, aclTensor* x, float factor, int8_t n, int to, aclScalar* plus, const char* mode, aclTensor* out)
{
    TestRequire(plus->dtype == 9 && out->dtype == to && out->count == n, "an argument is not as it was given");
    const int64_t facts[] = {int64_t(factor * 10), *reinterpret_cast<int64_t*>(plus->bytes), mode[0], x->format, x->isDense};
    return Prepare(size, executor, [=] { std::copy(facts, facts + n, static_cast<int64_t*>(out->data)); });
}

FIRST(Changed, aclTensor*, int64_t, aclTensor*) { return Prepare(size, executor, [] {}); }
