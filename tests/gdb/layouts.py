import dpnp
import numba_dpex as dpex


@dpex.kernel(debug=True)
def kernel(item, strided, transposed, out):
    i = item.get_id(0)
    out[i] = strided[i, 1] * transposed[1, i]


a = dpnp.asarray([[1, 2, 3], [4, 5, 6]], dtype="f4")
dpex.call_kernel(kernel, dpex.Range(2), a[::-1, ::2], a.T, dpnp.zeros(2, dtype="f4"))
