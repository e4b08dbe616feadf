; Layout, initializers, constant expressions and every kind of access.

%odd = type {i1, [0 x i64], i24, <3 x i16>, <{i8, i32}>, i72, <5 x i8>, {}, [2 x i12]}

@odd = internal addrspace(2) constant %odd {
  i1 true, [0 x i64] zeroinitializer, i24 -2, <3 x i16> <i16 1, i16 2, i16 3>,
  <{i8, i32}> <{i8 4, i32 500000}>, i72 -1234567890123456789012,
  <5 x i8> <i8 6, i8 7, i8 8, i8 9, i8 10>, {} zeroinitializer, [2 x i12] [i12 -5, i12 11]}
@text = internal addrspace(2) constant [9 x i8] c"spirulae\00"
@bits = internal addrspace(2) constant <8 x i1> <i1 1, i1 0, i1 0, i1 1, i1 1, i1 0, i1 1, i1 0>
@tail = private alias i8, getelementptr (i8, ptr addrspace(2) @text, i64 4)

define internal i64 @digest(%odd %value) {
  %m0 = extractvalue %odd %value, 0
  %m1 = extractvalue %odd %value, 2
  %m2 = extractvalue %odd %value, 3
  %m3 = extractvalue %odd %value, 4, 1
  %m4 = extractvalue %odd %value, 5
  %m5 = extractvalue %odd %value, 6
  %m6 = extractvalue %odd %value, 8, 0
  %w0 = zext i1 %m0 to i64
  %w1 = sext i24 %m1 to i64
  %b2 = bitcast <3 x i16> %m2 to i48
  %w2 = zext i48 %b2 to i64
  %w3 = zext i32 %m3 to i64
  %h4 = lshr i72 %m4, 8
  %w4 = trunc i72 %h4 to i64
  %b5 = bitcast <5 x i8> %m5 to i40
  %w5 = zext i40 %b5 to i64
  %w6 = sext i12 %m6 to i64
  %s1 = add i64 %w0, %w1
  %s2 = xor i64 %s1, %w2
  %s3 = add i64 %s2, %w3
  %s4 = xor i64 %s3, %w4
  %s5 = add i64 %s4, %w5
  %r = xor i64 %s5, %w6
  ret i64 %r
}

define internal i64 @case.aggregate.initializer(i64 %a, i64 %b, i64 %c) {
  %value = load %odd, ptr addrspace(2) @odd
  %r = call i64 @digest(%odd %value)
  ret i64 %r
}

define internal i64 @case.aggregate.store(i64 %a, i64 %b, i64 %c) {
  %slots = alloca %odd, i32 2
  %second = getelementptr %odd, ptr %slots, i64 1
  %value = load %odd, ptr addrspace(2) @odd
  %field = trunc i64 %a to i32
  %changed = insertvalue %odd %value, i32 %field, 4, 1
  %flag = trunc i64 %b to i1
  %chosen = select i1 %flag, %odd %changed, %odd zeroinitializer
  store %odd %value, ptr %slots
  store %odd %chosen, ptr %second
  %index = and i64 %c, 1
  %at = getelementptr %odd, ptr %slots, i64 %index
  %loaded = load %odd, ptr %at
  %r = call i64 @digest(%odd %loaded)
  ret i64 %r
}

; for MEMBER in 1 | 2 | 3 | 4 | 5 | 6 | 8
define internal i64 @case.offset.<MEMBER>(i64 %a, i64 %b, i64 %c) {
  %byte = load i8, ptr addrspace(2) getelementptr (%odd, ptr addrspace(2) @odd, i64 0, i32 <MEMBER>)
  %r = zext i8 %byte to i64
  ret i64 %r
}
; end

define internal i64 @case.alias(i64 %a, i64 %b, i64 %c) {
  %index = trunc i64 %a to i3
  %at = getelementptr i8, ptr addrspace(2) @tail, i3 %index
  %byte = load i8, ptr addrspace(2) %at
  %r = zext i8 %byte to i64
  ret i64 %r
}

define internal i64 @case.packed.lanes(i64 %a, i64 %b, i64 %c) {
  %slot = alloca i16
  %mask = load <8 x i1>, ptr addrspace(2) @bits
  %low = trunc i64 %a to i16
  %pairs = bitcast i16 %low to <8 x i2>
  %chosen = select <8 x i1> %mask, <8 x i2> %pairs, <8 x i2> splat (i2 1)
  store <8 x i2> %chosen, ptr %slot
  %word = load i16, ptr %slot
  %r = zext i16 %word to i64
  ret i64 %r
}

define internal i64 @case.bulk(i64 %a, i64 %b, i64 %c) {
  %slot = alloca [2 x i64]
  call void @llvm.lifetime.start(ptr %slot)
  %byte = trunc i64 %a to i8
  call void @llvm.memset(ptr align 8 %slot, i8 %byte, i64 16, i1 false)
  call void @llvm.memset(ptr %slot, i8 0, i64 0, i1 false)
  %count = and i64 %b, 7
  call void @llvm.memcpy(ptr %slot, ptr addrspace(2) @text, i64 %count, i1 false)
  %later = getelementptr i8, ptr %slot, i64 2
  call void @llvm.memmove(ptr %later, ptr %slot, i32 5, i1 false)
  %r = load i64, ptr %slot
  call void @llvm.lifetime.end(ptr %slot)
  ret i64 %r
}

; for LOAD in load(ptr align 2 %slot, | expandload(ptr %slot, | gather(<4 x ptr> align 2 %pointers,
define internal i64 @case.masked.<LOAD.>(i64 %a, i64 %b, i64 %c) {
  %slot = alloca [4 x i16], align 8
  store i64 %a, ptr %slot
  %bits = trunc i64 %b to i4
  %mask = bitcast i4 %bits to <4 x i1>
  %other = bitcast i64 %c to <4 x i16>
  %pointers = getelementptr i16, ptr %slot, <4 x i32> <i32 3, i32 0, i32 0, i32 2>
  %z = call <4 x i16> @llvm.masked.<LOAD> <4 x i1> %mask, <4 x i16> %other)
  %r = bitcast <4 x i16> %z to i64
  ret i64 %r
}
; end

; for STORE in store(<4 x i16> %v, ptr align 2 %slot, | compressstore(<4 x i16> %v, ptr %slot, | scatter(<4 x i16> %v, <4 x ptr> align 2 %pointers,
define internal i64 @case.masked.<STORE.>(i64 %a, i64 %b, i64 %c) {
  %slot = alloca [4 x i16], align 8
  store i64 %a, ptr %slot
  %bits = trunc i64 %b to i4
  %mask = bitcast i4 %bits to <4 x i1>
  %v = bitcast i64 %c to <4 x i16>
  %pointers = getelementptr i16, ptr %slot, <4 x i32> <i32 3, i32 0, i32 0, i32 2>
  call void @llvm.masked.<STORE> <4 x i1> %mask)
  %r = load i64, ptr %slot
  ret i64 %r
}
; end

define internal i64 @scribble(ptr byval({i64, i64}) %pair) {
  %old = load i64, ptr %pair
  store i64 0, ptr %pair
  ret i64 %old
}

define internal i64 @case.byval(i64 %a, i64 %b, i64 %c) {
  %pair = alloca {i64, i64}
  store i64 %a, ptr %pair
  %first = call i64 @scribble(ptr byval({i64, i64}) %pair)
  %second = load i64, ptr %pair
  %r = add i64 %first, %second
  ret i64 %r
}
