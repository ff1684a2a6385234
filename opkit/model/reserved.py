"""Names that a definition cannot use, because CANN pastes them into C++ and Python."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CPP_KEYWORDS = words("""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t
    class compl concept const const_cast consteval constexpr constinit continue co_await co_return co_yield
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast requires return short signed sizeof static static_assert
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union
    unsigned using virtual void volatile wchar_t while xor xor_eq
""")

ADAPTER_VARIABLES = words("""
    _build_args __attrs__ __inputs__ __outputs__ arg ascendc_src_dir ascendc_src_dir_ex ascendc_src_file attr
    bisheng bisheng_path code_channel compile_op custom_all_compile_options custom_all_compile_options_soc
    custom_compile_options custom_compile_options_soc get_code_channel get_current_build_config
    get_dtype_fmt_options get_kernel_source impl_mode isinstance op_info op_type options origin_func_name os
    result shutil soc_short soc_version src tikcpp_path
""") | words("AscendCLogLevel CommonUtility OpInfo get_soc_spec kernel_name list locals tuple")
"""The kernel's Python adapter takes attributes as parameters, next to these names of its own.

Its generator refuses the first group. With the second it writes an adapter that fails.
"""
