// Made by tools/generate_dialect_enums.py. Do not edit.
// clang-format off

constexpr Spelling kStorageClass[] = {
    {0, "UniformConstant"}, {1, "Input"}, {2, "Uniform"}, {3, "Output"}, {4, "Workgroup"},
    {5, "CrossWorkgroup"}, {6, "Private"}, {7, "Function"}, {8, "Generic"}, {9, "PushConstant"},
    {10, "AtomicCounter"}, {11, "Image"}, {12, "StorageBuffer"}, {5328, "CallableDataKHR"},
    {5329, "IncomingCallableDataKHR"}, {5338, "RayPayloadKHR"}, {5339, "HitAttributeKHR"},
    {5342, "IncomingRayPayloadKHR"}, {5343, "ShaderRecordBufferKHR"},
    {5349, "PhysicalStorageBuffer"}, {5402, "TaskPayloadWorkgroupEXT"}, {5605, "CodeSectionINTEL"},
    {5936, "DeviceOnlyINTEL"}, {5937, "HostOnlyINTEL"},
};

constexpr Spelling kScope[] = {
    {0, "CrossDevice"}, {1, "Device"}, {2, "Workgroup"}, {3, "Subgroup"}, {4, "Invocation"},
    {5, "QueueFamily"}, {6, "ShaderCallKHR"},
};

constexpr Spelling kMemorySemantics[] = {
    {0, "None"}, {2, "Acquire"}, {4, "Release"}, {8, "AcquireRelease"},
    {16, "SequentiallyConsistent"}, {64, "UniformMemory"}, {128, "SubgroupMemory"},
    {256, "WorkgroupMemory"}, {512, "CrossWorkgroupMemory"}, {1024, "AtomicCounterMemory"},
    {2048, "ImageMemory"}, {4096, "OutputMemory"}, {8192, "MakeAvailable"}, {16384, "MakeVisible"},
    {32768, "Volatile"},
};

constexpr Spelling kMemoryAccess[] = {
    {0, "None"}, {1, "Volatile"}, {2, "Aligned"}, {4, "Nontemporal"}, {8, "MakePointerAvailable"},
    {16, "MakePointerVisible"}, {32, "NonPrivatePointer"}, {65536, "AliasScopeINTELMask"},
    {131072, "NoAliasINTELMask"},
};

constexpr Spelling kDecoration[] = {
    {0, "RelaxedPrecision"}, {1, "SpecId"}, {2, "Block"}, {3, "BufferBlock"}, {4, "RowMajor"},
    {5, "ColMajor"}, {6, "ArrayStride"}, {7, "MatrixStride"}, {8, "GLSLShared"}, {9, "GLSLPacked"},
    {10, "CPacked"}, {11, "BuiltIn"}, {13, "NoPerspective"}, {14, "Flat"}, {15, "Patch"},
    {16, "Centroid"}, {17, "Sample"}, {18, "Invariant"}, {19, "Restrict"}, {20, "Aliased"},
    {21, "Volatile"}, {22, "Constant"}, {23, "Coherent"}, {24, "NonWritable"}, {25, "NonReadable"},
    {26, "Uniform"}, {27, "UniformId"}, {28, "SaturatedConversion"}, {29, "Stream"},
    {30, "Location"}, {31, "Component"}, {32, "Index"}, {33, "Binding"}, {34, "DescriptorSet"},
    {35, "Offset"}, {36, "XfbBuffer"}, {37, "XfbStride"}, {38, "FuncParamAttr"},
    {39, "FPRoundingMode"}, {40, "FPFastMathMode"}, {41, "LinkageAttributes"},
    {42, "NoContraction"}, {43, "InputAttachmentIndex"}, {44, "Alignment"}, {45, "MaxByteOffset"},
    {46, "AlignmentId"}, {47, "MaxByteOffsetId"}, {4469, "NoSignedWrap"}, {4470, "NoUnsignedWrap"},
    {4999, "ExplicitInterpAMD"}, {5248, "OverrideCoverageNV"}, {5250, "PassthroughNV"},
    {5252, "ViewportRelativeNV"}, {5256, "SecondaryViewportRelativeNV"}, {5271, "PerPrimitiveEXT"},
    {5285, "PerVertexKHR"}, {5300, "NonUniform"}, {5355, "RestrictPointer"},
    {5356, "AliasedPointer"}, {5398, "BindlessSamplerNV"}, {5399, "BindlessImageNV"},
    {5400, "BoundSamplerNV"}, {5401, "BoundImageNV"}, {5599, "SIMTCallINTEL"},
    {5602, "ReferencedIndirectlyINTEL"}, {5607, "ClobberINTEL"}, {5608, "SideEffectsINTEL"},
    {5624, "VectorComputeVariableINTEL"}, {5625, "FuncParamIOKindINTEL"},
    {5626, "VectorComputeFunctionINTEL"}, {5627, "StackCallINTEL"},
    {5628, "GlobalVariableOffsetINTEL"}, {5634, "CounterBuffer"}, {5635, "UserSemantic"},
    {5636, "UserTypeGOOGLE"}, {5822, "FunctionRoundingModeINTEL"},
    {5823, "FunctionDenormModeINTEL"}, {5825, "RegisterINTEL"}, {5826, "MemoryINTEL"},
    {5827, "NumbanksINTEL"}, {5828, "BankwidthINTEL"}, {5829, "MaxPrivateCopiesINTEL"},
    {5830, "SinglepumpINTEL"}, {5831, "DoublepumpINTEL"}, {5832, "MaxReplicatesINTEL"},
    {5833, "SimpleDualPortINTEL"}, {5834, "MergeINTEL"}, {5835, "BankBitsINTEL"},
    {5836, "ForcePow2DepthINTEL"}, {5899, "BurstCoalesceINTEL"}, {5900, "CacheSizeINTEL"},
    {5901, "DontStaticallyCoalesceINTEL"}, {5902, "PrefetchINTEL"}, {5905, "StallEnableINTEL"},
    {5907, "FuseLoopsInFunctionINTEL"}, {5914, "AliasScopeINTEL"}, {5915, "NoAliasINTEL"},
    {5921, "BufferLocationINTEL"}, {5944, "IOPipeStorageINTEL"},
    {6080, "FunctionFloatingPointModeINTEL"}, {6085, "SingleElementVectorINTEL"},
    {6087, "VectorComputeCallableFunctionINTEL"}, {6140, "MediaBlockIOINTEL"},
    {6442, "CacheControlLoadINTEL"}, {6443, "CacheControlStoreINTEL"},
};

constexpr Spelling kBuiltIn[] = {
    {0, "Position"}, {1, "PointSize"}, {3, "ClipDistance"}, {4, "CullDistance"}, {5, "VertexId"},
    {6, "InstanceId"}, {7, "PrimitiveId"}, {8, "InvocationId"}, {9, "Layer"}, {10, "ViewportIndex"},
    {11, "TessLevelOuter"}, {12, "TessLevelInner"}, {13, "TessCoord"}, {14, "PatchVertices"},
    {15, "FragCoord"}, {16, "PointCoord"}, {17, "FrontFacing"}, {18, "SampleId"},
    {19, "SamplePosition"}, {20, "SampleMask"}, {22, "FragDepth"}, {23, "HelperInvocation"},
    {24, "NumWorkgroups"}, {25, "WorkgroupSize"}, {26, "WorkgroupId"}, {27, "LocalInvocationId"},
    {28, "GlobalInvocationId"}, {29, "LocalInvocationIndex"}, {30, "WorkDim"}, {31, "GlobalSize"},
    {32, "EnqueuedWorkgroupSize"}, {33, "GlobalOffset"}, {34, "GlobalLinearId"},
    {36, "SubgroupSize"}, {37, "SubgroupMaxSize"}, {38, "NumSubgroups"},
    {39, "NumEnqueuedSubgroups"}, {40, "SubgroupId"}, {41, "SubgroupLocalInvocationId"},
    {42, "VertexIndex"}, {43, "InstanceIndex"}, {4416, "SubgroupEqMask"}, {4417, "SubgroupGeMask"},
    {4418, "SubgroupGtMask"}, {4419, "SubgroupLeMask"}, {4420, "SubgroupLtMask"},
    {4424, "BaseVertex"}, {4425, "BaseInstance"}, {4426, "DrawIndex"},
    {4432, "PrimitiveShadingRateKHR"}, {4438, "DeviceIndex"}, {4440, "ViewIndex"},
    {4444, "ShadingRateKHR"}, {4992, "BaryCoordNoPerspAMD"}, {4993, "BaryCoordNoPerspCentroidAMD"},
    {4994, "BaryCoordNoPerspSampleAMD"}, {4995, "BaryCoordSmoothAMD"},
    {4996, "BaryCoordSmoothCentroidAMD"}, {4997, "BaryCoordSmoothSampleAMD"},
    {4998, "BaryCoordPullModelAMD"}, {5014, "FragStencilRefEXT"}, {5253, "ViewportMaskNV"},
    {5257, "SecondaryPositionNV"}, {5258, "SecondaryViewportMaskNV"}, {5261, "PositionPerViewNV"},
    {5262, "ViewportMaskPerViewNV"}, {5264, "FullyCoveredEXT"}, {5286, "BaryCoordKHR"},
    {5287, "BaryCoordNoPerspKHR"}, {5292, "FragSizeEXT"}, {5293, "FragInvocationCountEXT"},
    {5294, "PrimitivePointIndicesEXT"}, {5295, "PrimitiveLineIndicesEXT"},
    {5296, "PrimitiveTriangleIndicesEXT"}, {5299, "CullPrimitiveEXT"}, {5319, "LaunchIdKHR"},
    {5320, "LaunchSizeKHR"}, {5321, "WorldRayOriginKHR"}, {5322, "WorldRayDirectionKHR"},
    {5323, "ObjectRayOriginKHR"}, {5324, "ObjectRayDirectionKHR"}, {5325, "RayTminKHR"},
    {5326, "RayTmaxKHR"}, {5327, "InstanceCustomIndexKHR"}, {5330, "ObjectToWorldKHR"},
    {5331, "WorldToObjectKHR"}, {5332, "HitTNV"}, {5333, "HitKindKHR"}, {5334, "CurrentRayTimeNV"},
    {5351, "IncomingRayFlagsKHR"}, {5352, "RayGeometryIndexKHR"}, {5374, "WarpsPerSMNV"},
    {5375, "SMCountNV"}, {5376, "WarpIDNV"}, {5377, "SMIDNV"}, {6021, "CullMaskKHR"},
};

constexpr Spelling kGroupOperation[] = {
    {0, "Reduce"}, {1, "InclusiveScan"}, {2, "ExclusiveScan"}, {3, "ClusteredReduce"},
    {6, "PartitionedReduceNV"}, {7, "PartitionedInclusiveScanNV"},
    {8, "PartitionedExclusiveScanNV"},
};

constexpr Spelling kImageOperands[] = {
    {0, "None"}, {1, "Bias"}, {2, "Lod"}, {4, "Grad"}, {8, "ConstOffset"}, {16, "Offset"},
    {32, "ConstOffsets"}, {64, "Sample"}, {128, "MinLod"}, {256, "MakeTexelAvailable"},
    {512, "MakeTexelVisible"}, {1024, "NonPrivateTexel"}, {2048, "VolatileTexel"},
    {4096, "SignExtend"}, {8192, "ZeroExtend"}, {16384, "Nontemporal"}, {65536, "Offsets"},
};

constexpr Spelling kSelectionControl[] = {
    {0, "None"}, {1, "Flatten"}, {2, "DontFlatten"},
};

constexpr Spelling kLoopControl[] = {
    {0, "None"}, {1, "Unroll"}, {2, "DontUnroll"}, {4, "DependencyInfinite"},
    {8, "DependencyLength"}, {16, "MinIterations"}, {32, "MaxIterations"},
    {64, "IterationMultiple"}, {128, "PeelCount"}, {256, "PartialCount"},
    {65536, "InitiationIntervalINTEL"}, {131072, "MaxConcurrencyINTEL"},
    {262144, "DependencyArrayINTEL"}, {524288, "PipelineEnableINTEL"},
    {1048576, "LoopCoalesceINTEL"}, {2097152, "MaxInterleavingINTEL"},
    {4194304, "SpeculatedIterationsINTEL"}, {8388608, "NoFusionINTEL"},
};

constexpr Spelling kFunctionControl[] = {
    {0, "None"}, {1, "Inline"}, {2, "DontInline"}, {4, "Pure"}, {8, "Const"},
    {65536, "OptNoneINTEL"},
};

constexpr Spelling kExecutionModel[] = {
    {0, "Vertex"}, {1, "TessellationControl"}, {2, "TessellationEvaluation"}, {3, "Geometry"},
    {4, "Fragment"}, {5, "GLCompute"}, {6, "Kernel"}, {5313, "RayGenerationKHR"},
    {5314, "IntersectionKHR"}, {5315, "AnyHitKHR"}, {5316, "ClosestHitKHR"}, {5317, "MissKHR"},
    {5318, "CallableKHR"}, {5364, "TaskEXT"}, {5365, "MeshEXT"},
};

constexpr Spelling kExecutionMode[] = {
    {0, "Invocations"}, {1, "SpacingEqual"}, {2, "SpacingFractionalEven"},
    {3, "SpacingFractionalOdd"}, {4, "VertexOrderCw"}, {5, "VertexOrderCcw"},
    {6, "PixelCenterInteger"}, {7, "OriginUpperLeft"}, {8, "OriginLowerLeft"},
    {9, "EarlyFragmentTests"}, {10, "PointMode"}, {11, "Xfb"}, {12, "DepthReplacing"},
    {14, "DepthGreater"}, {15, "DepthLess"}, {16, "DepthUnchanged"}, {17, "LocalSize"},
    {18, "LocalSizeHint"}, {19, "InputPoints"}, {20, "InputLines"}, {21, "InputLinesAdjacency"},
    {22, "Triangles"}, {23, "InputTrianglesAdjacency"}, {24, "Quads"}, {25, "Isolines"},
    {26, "OutputVertices"}, {27, "OutputPoints"}, {28, "OutputLineStrip"},
    {29, "OutputTriangleStrip"}, {30, "VecTypeHint"}, {31, "ContractionOff"}, {33, "Initializer"},
    {34, "Finalizer"}, {35, "SubgroupSize"}, {36, "SubgroupsPerWorkgroup"},
    {37, "SubgroupsPerWorkgroupId"}, {38, "LocalSizeId"}, {39, "LocalSizeHintId"},
    {4421, "SubgroupUniformControlFlowKHR"}, {4446, "PostDepthCoverage"}, {4459, "DenormPreserve"},
    {4460, "DenormFlushToZero"}, {4461, "SignedZeroInfNanPreserve"}, {4462, "RoundingModeRTE"},
    {4463, "RoundingModeRTZ"}, {5017, "EarlyAndLateFragmentTestsAMD"},
    {5027, "StencilRefReplacingEXT"}, {5079, "StencilRefUnchangedFrontAMD"},
    {5080, "StencilRefGreaterFrontAMD"}, {5081, "StencilRefLessFrontAMD"},
    {5082, "StencilRefUnchangedBackAMD"}, {5083, "StencilRefGreaterBackAMD"},
    {5084, "StencilRefLessBackAMD"}, {5269, "OutputLinesEXT"}, {5270, "OutputPrimitivesEXT"},
    {5289, "DerivativeGroupQuadsNV"}, {5290, "DerivativeGroupLinearNV"},
    {5298, "OutputTrianglesEXT"}, {5366, "PixelInterlockOrderedEXT"},
    {5367, "PixelInterlockUnorderedEXT"}, {5368, "SampleInterlockOrderedEXT"},
    {5369, "SampleInterlockUnorderedEXT"}, {5370, "ShadingRateInterlockOrderedEXT"},
    {5371, "ShadingRateInterlockUnorderedEXT"}, {5618, "SharedLocalMemorySizeINTEL"},
    {5620, "RoundingModeRTPINTEL"}, {5621, "RoundingModeRTNINTEL"},
    {5622, "FloatingPointModeALTINTEL"}, {5623, "FloatingPointModeIEEEINTEL"},
    {5893, "MaxWorkgroupSizeINTEL"}, {5894, "MaxWorkDimINTEL"}, {5895, "NoGlobalOffsetINTEL"},
    {5896, "NumSIMDWorkitemsINTEL"}, {5903, "SchedulerTargetFmaxMhzINTEL"},
    {6154, "StreamingInterfaceINTEL"}, {6417, "NamedBarrierCountINTEL"},
};

constexpr Spelling kCapability[] = {
    {0, "Matrix"}, {1, "Shader"}, {2, "Geometry"}, {3, "Tessellation"}, {4, "Addresses"},
    {5, "Linkage"}, {6, "Kernel"}, {7, "Vector16"}, {8, "Float16Buffer"}, {9, "Float16"},
    {10, "Float64"}, {11, "Int64"}, {12, "Int64Atomics"}, {13, "ImageBasic"},
    {14, "ImageReadWrite"}, {15, "ImageMipmap"}, {17, "Pipes"}, {18, "Groups"},
    {19, "DeviceEnqueue"}, {20, "LiteralSampler"}, {21, "AtomicStorage"}, {22, "Int16"},
    {23, "TessellationPointSize"}, {24, "GeometryPointSize"}, {25, "ImageGatherExtended"},
    {27, "StorageImageMultisample"}, {28, "UniformBufferArrayDynamicIndexing"},
    {29, "SampledImageArrayDynamicIndexing"}, {30, "StorageBufferArrayDynamicIndexing"},
    {31, "StorageImageArrayDynamicIndexing"}, {32, "ClipDistance"}, {33, "CullDistance"},
    {34, "ImageCubeArray"}, {35, "SampleRateShading"}, {36, "ImageRect"}, {37, "SampledRect"},
    {38, "GenericPointer"}, {39, "Int8"}, {40, "InputAttachment"}, {41, "SparseResidency"},
    {42, "MinLod"}, {43, "Sampled1D"}, {44, "Image1D"}, {45, "SampledCubeArray"},
    {46, "SampledBuffer"}, {47, "ImageBuffer"}, {48, "ImageMSArray"},
    {49, "StorageImageExtendedFormats"}, {50, "ImageQuery"}, {51, "DerivativeControl"},
    {52, "InterpolationFunction"}, {53, "TransformFeedback"}, {54, "GeometryStreams"},
    {55, "StorageImageReadWithoutFormat"}, {56, "StorageImageWriteWithoutFormat"},
    {57, "MultiViewport"}, {58, "SubgroupDispatch"}, {59, "NamedBarrier"}, {60, "PipeStorage"},
    {61, "GroupNonUniform"}, {62, "GroupNonUniformVote"}, {63, "GroupNonUniformArithmetic"},
    {64, "GroupNonUniformBallot"}, {65, "GroupNonUniformShuffle"},
    {66, "GroupNonUniformShuffleRelative"}, {67, "GroupNonUniformClustered"},
    {68, "GroupNonUniformQuad"}, {69, "ShaderLayer"}, {70, "ShaderViewportIndex"},
    {71, "UniformDecoration"}, {4174, "TensorsARM"}, {4175, "StorageTensorArrayDynamicIndexingEXT"},
    {4176, "StorageTensorArrayNonUniformIndexingEXT"}, {4191, "GraphARM"},
    {4422, "FragmentShadingRateKHR"}, {4423, "SubgroupBallotKHR"}, {4427, "DrawParameters"},
    {4428, "WorkgroupMemoryExplicitLayoutKHR"},
    {4429, "WorkgroupMemoryExplicitLayout8BitAccessKHR"},
    {4430, "WorkgroupMemoryExplicitLayout16BitAccessKHR"}, {4431, "SubgroupVoteKHR"},
    {4433, "StorageBuffer16BitAccess"}, {4434, "StorageUniform16"}, {4435, "StoragePushConstant16"},
    {4436, "StorageInputOutput16"}, {4437, "DeviceGroup"}, {4439, "MultiView"},
    {4441, "VariablePointersStorageBuffer"}, {4442, "VariablePointers"}, {4445, "AtomicStorageOps"},
    {4447, "SampleMaskPostDepthCoverage"}, {4448, "StorageBuffer8BitAccess"},
    {4449, "UniformAndStorageBuffer8BitAccess"}, {4450, "StoragePushConstant8"},
    {4464, "DenormPreserve"}, {4465, "DenormFlushToZero"}, {4466, "SignedZeroInfNanPreserve"},
    {4467, "RoundingModeRTE"}, {4468, "RoundingModeRTZ"}, {4471, "RayQueryProvisionalKHR"},
    {4472, "RayQueryKHR"}, {4478, "RayTraversalPrimitiveCullingKHR"}, {4479, "RayTracingKHR"},
    {5008, "Float16ImageAMD"}, {5009, "ImageGatherBiasLodAMD"}, {5010, "FragmentMaskAMD"},
    {5013, "StencilExportEXT"}, {5015, "ImageReadWriteLodAMD"}, {5016, "Int64ImageEXT"},
    {5055, "ShaderClockKHR"}, {5116, "BFloat16TypeKHR"}, {5117, "BFloat16DotProductKHR"},
    {5118, "BFloat16CooperativeMatrixKHR"}, {5249, "SampleMaskOverrideCoverageNV"},
    {5251, "GeometryShaderPassthroughNV"}, {5254, "ShaderViewportIndexLayerEXT"},
    {5255, "ShaderViewportMaskNV"}, {5259, "ShaderStereoViewNV"}, {5260, "PerViewAttributesNV"},
    {5265, "FragmentFullyCoveredEXT"}, {5282, "ImageFootprintNV"}, {5283, "MeshShadingEXT"},
    {5284, "FragmentBarycentricKHR"}, {5288, "ComputeDerivativeGroupQuadsNV"},
    {5291, "FragmentDensityEXT"}, {5297, "GroupNonUniformPartitionedNV"},
    {5301, "ShaderNonUniform"}, {5302, "RuntimeDescriptorArray"},
    {5303, "InputAttachmentArrayDynamicIndexing"}, {5304, "UniformTexelBufferArrayDynamicIndexing"},
    {5305, "StorageTexelBufferArrayDynamicIndexing"},
    {5306, "UniformBufferArrayNonUniformIndexing"}, {5307, "SampledImageArrayNonUniformIndexing"},
    {5308, "StorageBufferArrayNonUniformIndexing"}, {5309, "StorageImageArrayNonUniformIndexing"},
    {5310, "InputAttachmentArrayNonUniformIndexing"},
    {5311, "UniformTexelBufferArrayNonUniformIndexing"},
    {5312, "StorageTexelBufferArrayNonUniformIndexing"}, {5340, "RayTracingNV"},
    {5341, "RayTracingMotionBlurNV"}, {5345, "VulkanMemoryModel"},
    {5346, "VulkanMemoryModelDeviceScope"}, {5347, "PhysicalStorageBufferAddresses"},
    {5350, "ComputeDerivativeGroupLinearNV"}, {5353, "RayTracingProvisionalKHR"},
    {5363, "FragmentShaderSampleInterlockEXT"}, {5372, "FragmentShaderShadingRateInterlockEXT"},
    {5373, "ShaderSMBuiltinsNV"}, {5378, "FragmentShaderPixelInterlockEXT"},
    {5379, "DemoteToHelperInvocation"}, {5390, "BindlessTextureNV"}, {5568, "SubgroupShuffleINTEL"},
    {5569, "SubgroupBufferBlockIOINTEL"}, {5570, "SubgroupImageBlockIOINTEL"},
    {5579, "SubgroupImageMediaBlockIOINTEL"}, {5582, "RoundToInfinityINTEL"},
    {5583, "FloatingPointModeINTEL"}, {5584, "IntegerFunctions2INTEL"},
    {5603, "FunctionPointersINTEL"}, {5604, "IndirectReferencesINTEL"}, {5606, "AsmINTEL"},
    {5612, "AtomicFloat32MinMaxEXT"}, {5613, "AtomicFloat64MinMaxEXT"},
    {5616, "AtomicFloat16MinMaxEXT"}, {5617, "VectorComputeINTEL"}, {5619, "VectorAnyINTEL"},
    {5629, "ExpectAssumeKHR"}, {5696, "SubgroupAvcMotionEstimationINTEL"},
    {5697, "SubgroupAvcMotionEstimationIntraINTEL"},
    {5698, "SubgroupAvcMotionEstimationChromaINTEL"}, {5817, "VariableLengthArrayINTEL"},
    {5821, "FunctionFloatControlINTEL"}, {5824, "FPGAMemoryAttributesINTEL"},
    {5837, "FPFastMathModeINTEL"}, {5844, "ArbitraryPrecisionIntegersINTEL"},
    {5845, "ArbitraryPrecisionFloatingPointINTEL"}, {5886, "UnstructuredLoopControlsINTEL"},
    {5888, "FPGALoopControlsINTEL"}, {5892, "KernelAttributesINTEL"},
    {5897, "FPGAKernelAttributesINTEL"}, {5898, "FPGAMemoryAccessesINTEL"},
    {5904, "FPGAClusterAttributesINTEL"}, {5906, "LoopFuseINTEL"},
    {5910, "MemoryAccessAliasingINTEL"}, {5920, "FPGABufferLocationINTEL"},
    {5922, "ArbitraryPrecisionFixedPointINTEL"}, {5935, "USMStorageClassesINTEL"},
    {5943, "IOPipesINTEL"}, {5945, "BlockingPipesALTERA"}, {5948, "FPGARegINTEL"},
    {6016, "DotProductInputAll"}, {6017, "DotProductInput4x8Bit"},
    {6018, "DotProductInput4x8BitPacked"}, {6019, "DotProduct"}, {6020, "RayCullMaskKHR"},
    {6022, "CooperativeMatrixKHR"}, {6024, "ReplicatedCompositesEXT"}, {6025, "BitInstructions"},
    {6026, "GroupNonUniformRotateKHR"}, {6033, "AtomicFloat32AddEXT"},
    {6034, "AtomicFloat64AddEXT"}, {6089, "LongConstantCompositeINTEL"}, {6094, "OptNoneINTEL"},
    {6095, "AtomicFloat16AddEXT"}, {6114, "DebugInfoModuleINTEL"},
    {6115, "Bfloat16ConversionINTEL"}, {6141, "SplitBarrierINTEL"},
    {6400, "GroupUniformArithmeticKHR"}, {6425, "TensorFloat32RoundingINTEL"},
    {6441, "CacheControlsINTEL"},
};

constexpr Spelling kAddressingModel[] = {
    {0, "Logical"}, {1, "Physical32"}, {2, "Physical64"}, {5348, "PhysicalStorageBuffer64"},
};

constexpr Spelling kMemoryModel[] = {
    {0, "Simple"}, {1, "GLSL450"}, {2, "OpenCL"}, {3, "Vulkan"},
};

constexpr Spelling kDim[] = {
    {0, "Dim1D"}, {1, "Dim2D"}, {2, "Dim3D"}, {3, "Cube"}, {4, "Rect"}, {5, "Buffer"},
    {6, "SubpassData"},
};

constexpr Spelling kImageFormat[] = {
    {0, "Unknown"}, {1, "Rgba32f"}, {2, "Rgba16f"}, {3, "R32f"}, {4, "Rgba8"}, {5, "Rgba8Snorm"},
    {6, "Rg32f"}, {7, "Rg16f"}, {8, "R11fG11fB10f"}, {9, "R16f"}, {10, "Rgba16"}, {11, "Rgb10A2"},
    {12, "Rg16"}, {13, "Rg8"}, {14, "R16"}, {15, "R8"}, {16, "Rgba16Snorm"}, {17, "Rg16Snorm"},
    {18, "Rg8Snorm"}, {19, "R16Snorm"}, {20, "R8Snorm"}, {21, "Rgba32i"}, {22, "Rgba16i"},
    {23, "Rgba8i"}, {24, "R32i"}, {25, "Rg32i"}, {26, "Rg16i"}, {27, "Rg8i"}, {28, "R16i"},
    {29, "R8i"}, {30, "Rgba32ui"}, {31, "Rgba16ui"}, {32, "Rgba8ui"}, {33, "R32ui"},
    {34, "Rgb10a2ui"}, {35, "Rg32ui"}, {36, "Rg16ui"}, {37, "Rg8ui"}, {38, "R16ui"}, {39, "R8ui"},
    {40, "R64ui"}, {41, "R64i"},
};

constexpr Spelling kLinkageType[] = {
    {0, "Export"}, {1, "Import"}, {2, "LinkOnceODR"},
};

constexpr Spelling kFPRoundingMode[] = {
    {0, "RTE"}, {1, "RTZ"}, {2, "RTP"}, {3, "RTN"},
};

constexpr Spelling kFPFastMathMode[] = {
    {0, "None"}, {1, "NotNaN"}, {2, "NotInf"}, {4, "NSZ"}, {8, "AllowRecip"}, {16, "Fast"},
    {65536, "AllowContractFastINTEL"}, {131072, "AllowReassocINTEL"},
};

constexpr Spelling kPackedVectorFormat[] = {
    {0, "PackedVectorFormat4x8Bit"},
};

constexpr Spelling kCooperativeMatrixUse[] = {
    {0, "MatrixA"}, {1, "MatrixB"}, {2, "MatrixAcc"},
};

constexpr Spelling kCooperativeMatrixLayout[] = {
    {0, "RowMajor"}, {1, "ColumnMajor"},
};

constexpr Spelling kCooperativeMatrixOperands[] = {
    {0, "None"}, {1, "ASigned"}, {2, "BSigned"}, {4, "CSigned"}, {8, "ResultSigned"},
    {16, "AccSat"},
};

constexpr Spelling kLoadCacheControl[] = {
    {0, "Uncached"}, {1, "Cached"}, {2, "Streaming"}, {3, "InvalidateAfterR"}, {4, "ConstCached"},
};

constexpr Spelling kStoreCacheControl[] = {
    {0, "Uncached"}, {1, "WriteThrough"}, {2, "WriteBack"}, {3, "Streaming"},
};

constexpr KindSpellings kKinds[] = {
    {OperandKind::StorageClass, kStorageClass}, {OperandKind::Scope, kScope},
    {OperandKind::MemorySemantics, kMemorySemantics}, {OperandKind::MemoryAccess, kMemoryAccess},
    {OperandKind::Decoration, kDecoration}, {OperandKind::BuiltIn, kBuiltIn},
    {OperandKind::GroupOperation, kGroupOperation}, {OperandKind::ImageOperands, kImageOperands},
    {OperandKind::SelectionControl, kSelectionControl}, {OperandKind::LoopControl, kLoopControl},
    {OperandKind::FunctionControl, kFunctionControl},
    {OperandKind::ExecutionModel, kExecutionModel}, {OperandKind::ExecutionMode, kExecutionMode},
    {OperandKind::Capability, kCapability}, {OperandKind::AddressingModel, kAddressingModel},
    {OperandKind::MemoryModel, kMemoryModel}, {OperandKind::Dim, kDim},
    {OperandKind::ImageFormat, kImageFormat}, {OperandKind::LinkageType, kLinkageType},
    {OperandKind::FPRoundingMode, kFPRoundingMode}, {OperandKind::FPFastMathMode, kFPFastMathMode},
    {OperandKind::PackedVectorFormat, kPackedVectorFormat},
    {OperandKind::CooperativeMatrixUse, kCooperativeMatrixUse},
    {OperandKind::CooperativeMatrixLayout, kCooperativeMatrixLayout},
    {OperandKind::CooperativeMatrixOperands, kCooperativeMatrixOperands},
    {OperandKind::LoadCacheControl, kLoadCacheControl},
    {OperandKind::StoreCacheControl, kStoreCacheControl},
};

constexpr std::string_view kExtensions[] = {
    "SPV_ALTERA_blocking_pipes", "SPV_AMD_gpu_shader_half_float_fetch", "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_early_and_late_fragment_tests", "SPV_AMD_shader_explicit_vertex_parameter",
    "SPV_AMD_shader_fragment_mask", "SPV_AMD_shader_image_load_store_lod",
    "SPV_AMD_texture_gather_bias_lod", "SPV_ARM_graph", "SPV_ARM_tensors",
    "SPV_EXT_demote_to_helper_invocation", "SPV_EXT_descriptor_indexing",
    "SPV_EXT_fragment_fully_covered", "SPV_EXT_fragment_invocation_density",
    "SPV_EXT_fragment_shader_interlock", "SPV_EXT_mesh_shader", "SPV_EXT_physical_storage_buffer",
    "SPV_EXT_replicated_composites", "SPV_EXT_shader_atomic_float16_add",
    "SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float_min_max",
    "SPV_EXT_shader_image_int64", "SPV_EXT_shader_stencil_export",
    "SPV_EXT_shader_viewport_index_layer", "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type",
    "SPV_INTEL_arbitrary_precision_fixed_point", "SPV_INTEL_arbitrary_precision_floating_point",
    "SPV_INTEL_arbitrary_precision_integers", "SPV_INTEL_bfloat16_conversion",
    "SPV_INTEL_cache_controls", "SPV_INTEL_debug_module",
    "SPV_INTEL_device_side_avc_motion_estimation", "SPV_INTEL_float_controls2",
    "SPV_INTEL_fp_fast_math_mode", "SPV_INTEL_fpga_buffer_location",
    "SPV_INTEL_fpga_cluster_attributes", "SPV_INTEL_fpga_loop_controls",
    "SPV_INTEL_fpga_memory_accesses", "SPV_INTEL_fpga_memory_attributes", "SPV_INTEL_fpga_reg",
    "SPV_INTEL_function_pointers", "SPV_INTEL_inline_assembly", "SPV_INTEL_io_pipes",
    "SPV_INTEL_kernel_attributes", "SPV_INTEL_long_constant_composite", "SPV_INTEL_loop_fuse",
    "SPV_INTEL_media_block_io", "SPV_INTEL_memory_access_aliasing", "SPV_INTEL_optnone",
    "SPV_INTEL_shader_integer_functions2", "SPV_INTEL_split_barrier", "SPV_INTEL_subgroups",
    "SPV_INTEL_tensor_float32_conversion", "SPV_INTEL_unstructured_loop_controls",
    "SPV_INTEL_usm_storage_classes", "SPV_INTEL_variable_length_array", "SPV_INTEL_vector_compute",
    "SPV_KHR_16bit_storage", "SPV_KHR_8bit_storage", "SPV_KHR_bfloat16", "SPV_KHR_bit_instructions",
    "SPV_KHR_cooperative_matrix", "SPV_KHR_device_group", "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls", "SPV_KHR_fragment_shader_barycentric",
    "SPV_KHR_fragment_shading_rate", "SPV_KHR_integer_dot_product", "SPV_KHR_linkonce_odr",
    "SPV_KHR_multiview", "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer", "SPV_KHR_post_depth_coverage", "SPV_KHR_ray_cull_mask",
    "SPV_KHR_ray_query", "SPV_KHR_ray_tracing", "SPV_KHR_shader_atomic_counter_ops",
    "SPV_KHR_shader_ballot", "SPV_KHR_shader_clock", "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class", "SPV_KHR_subgroup_rotate",
    "SPV_KHR_subgroup_uniform_control_flow", "SPV_KHR_subgroup_vote",
    "SPV_KHR_terminate_invocation", "SPV_KHR_uniform_group_instructions",
    "SPV_KHR_variable_pointers", "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_workgroup_memory_explicit_layout", "SPV_NVX_multiview_per_view_attributes",
    "SPV_NV_bindless_texture", "SPV_NV_compute_shader_derivatives", "SPV_NV_cooperative_matrix",
    "SPV_NV_fragment_shader_barycentric", "SPV_NV_geometry_shader_passthrough",
    "SPV_NV_ray_tracing", "SPV_NV_ray_tracing_motion_blur", "SPV_NV_sample_mask_override_coverage",
    "SPV_NV_shader_image_footprint", "SPV_NV_shader_sm_builtins",
    "SPV_NV_shader_subgroup_partitioned", "SPV_NV_shading_rate", "SPV_NV_stereo_view_rendering",
    "SPV_NV_viewport_array2",
};
