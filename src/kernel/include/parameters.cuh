/* What kernrank asks about a kernel's parameters, to check a launch's args(). The user's macros
 * are in force where these are used, so every name has the reserved prefix. */
#ifndef KERNRANK_PARAMETERS_CUH
#define KERNRANK_PARAMETERS_CUH

struct __half;
struct __nv_bfloat16;

/* The codes of KR_F16 to KR_F64, and -1 for any other type. */
template <class Type> constexpr int kr_real_code = -1;
template <class Type> constexpr int kr_real_code<const Type> = kr_real_code<Type>;
template <> constexpr int kr_real_code<__half> = 0;
template <> constexpr int kr_real_code<__nv_bfloat16> = 1;
template <> constexpr int kr_real_code<float> = 2;
template <> constexpr int kr_real_code<double> = 3;

template <class Type> constexpr int kr_pointee_code = -2; /* it is no pointer */
template <class Type> constexpr int kr_pointee_code<Type *> = kr_real_code<Type>;
template <class Type> constexpr int kr_pointee_code<Type *__restrict__> = kr_real_code<Type>;

template <class Type> constexpr bool kr_is_int = false;
template <> constexpr bool kr_is_int<int> = true;

template <class Type> struct kr_parameter_of {
    static constexpr int kr_code = kr_real_code<Type>;
    static constexpr bool kr_is_pointer = kr_pointee_code<Type> != -2;
    static constexpr bool kr_is_map = sizeof(Type) == 128;
    /* An empty class, such as a static layout of CuTe's, takes any number. */
    static constexpr bool kr_is_whole =
        __is_class(Type) ? __is_empty(Type) : !kr_is_pointer && kr_code < 0;
    static constexpr bool kr_exceeds_int = !kr_is_int<Type>;
    /* A pointer to words, vectors or void may stand for elements of any type. */
    __host__ __device__ static constexpr bool kr_may_point_to(int code) {
        return kr_pointee_code<Type> < 0 || kr_pointee_code<Type> == code;
    }
};

template <int Place, class... Types> struct kr_parameter_at : kr_parameter_of<char> {};
template <int Place, class First, class... Rest>
struct kr_parameter_at<Place, First, Rest...> : kr_parameter_at<Place - 1, Rest...> {};
template <class First, class... Rest>
struct kr_parameter_at<0, First, Rest...> : kr_parameter_of<First> {};

template <class Kernel> struct kr_signature;
template <class Result, class... Types> struct kr_signature<Result (*)(Types...)> {
    static constexpr int kr_count = sizeof...(Types);
    template <int Place> using kr_at = kr_parameter_at<Place, Types...>;
};
template <class Result, class... Types>
struct kr_signature<Result (*)(Types...) noexcept> : kr_signature<Result (*)(Types...)> {};

template <class Kernel> constexpr int kr_parameters = kr_signature<Kernel>::kr_count;
template <class Kernel, int Place>
using kr_parameter = typename kr_signature<Kernel>::template kr_at<Place>;

#endif
