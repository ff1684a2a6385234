// Leaves in the preprocessed text what says which cores a kernel runs on.
#undef __global__
#undef __vector__
#undef __cube__
#undef __mix__
#undef __kfc_workspace__
#undef KERNEL_TASK_TYPE_DEFAULT
