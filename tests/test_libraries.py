"""What the suites of bench/suites.py ask of the device, each in a small program."""

from test_opencl import run_script
from tools import run

# a[0] = select(20, 10, !(a[0] < 0)), with vectors, and the same for a scalar in b[0].
LOGICAL_NOT = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 0
%bool2 = OpTypeVector %bool 2
%int2 = OpTypeVector %int 2
%to_int2 = OpTypePointer CrossWorkgroup %int2
%to_int = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %to_int2 %to_int
%zero = OpConstant %int 0
%ten = OpConstant %int 10
%twenty = OpConstant %int 20
%zeros = OpConstantComposite %int2 %zero %zero
%tens = OpConstantComposite %int2 %ten %ten
%twenties = OpConstantComposite %int2 %twenty %twenty
%k = OpFunction %void None %signature
%a = OpFunctionParameter %to_int2
%b = OpFunctionParameter %to_int
%entry = OpLabel
%1 = OpLoad %int2 %a
%2 = OpSLessThan %bool2 %1 %zeros
%3 = OpLogicalNot %bool2 %2
%4 = OpSelect %int2 %3 %tens %twenties
OpStore %a %4
%5 = OpLoad %int %b
%6 = OpSLessThan %bool %5 %zero
%7 = OpLogicalNot %bool %6
%8 = OpSelect %int %7 %ten %twenty
OpStore %b %8
OpReturn
OpFunctionEnd
"""


def test_igc_1_builds_a_logical_not(tmp_path):
    module = tmp_path / "k.spv"
    run("spirv-as", "--target-env", "spv1.2", "-o", module, input=LOGICAL_NOT, check=True)
    body = f"""
        from pyopencl.array import to_device
        a, b = to_device(queue, np.int32([-1, 1])), to_device(queue, np.int32([-1]))
        build(open("{module}", "rb").read()).k(queue, (1,), None, a.data, b.data)
        print(a, b)
    """
    finished = run_script(tmp_path, body)
    assert (finished.stdout, finished.stderr) == ("[20 10] [20]\n", "")
