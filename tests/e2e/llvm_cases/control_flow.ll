; Blocks in any order, and every kind of edge.

define internal i64 @case.backwards(i64 %a, i64 %b, i64 %c) {
  br label %first
last:
  %r = add i64 %early, %next
  ret i64 %r
dead:
  %self = add i64 %self, 1
  br label %loop
loop:
  %x = phi i64 [%early, %first], [%y, %loop], [%self, %dead]
  %y = phi i64 [%b, %first], [%next, %loop], [0, %dead]
  %count = phi i8 [0, %first], [%more, %loop], [0, %dead]
  %next = add i64 %x, %y
  %more = add i8 %count, 1
  %again = icmp ult i8 %more, 9
  br i1 %again, label %loop, label %last
first:
  %early = mul i64 %a, 3
  br label %loop
}

define internal i64 @case.same.target(i64 %a, i64 %b, i64 %c) {
entry:
  %flag = trunc i64 %a to i1
  br i1 %flag, label %next, label %next
next:
  %r = phi i64 [%b, %entry], [%b, %entry]
  ret i64 %r
}

; for T in i1 | i3 | i32
define internal i64 @case.switch.<T>(i64 %a, i64 %b, i64 %c) {
entry:
  %selector = trunc i64 %a to <T>
  switch <T> %selector, label %other [<T> 0, label %join
                                      <T> -1, label %join]
other:
  br label %join
join:
  %r = phi i64 [%b, %entry], [%c, %other], [%b, %entry]
  ret i64 %r
}
; end

define internal i64 @case.switch.wide(i64 %a, i64 %b, i64 %c) {
  %wide = zext i64 %a to i100
  %selector = shl i100 %wide, 36
  switch i100 %selector, label %other [i100 68719476736, label %one
                                       i100 -68719476736, label %ones]
one:
  ret i64 1
ones:
  ret i64 2
other:
  ret i64 3
}

define internal {i1, [2 x i64]} @swap(i1 %flag, i64 %a, i64 %b) {
entry:
  %half = insertvalue {i1, [2 x i64]} {i1 true, [2 x i64] poison}, i64 %a, 1, 0
  %whole = insertvalue {i1, [2 x i64]} %half, i64 %b, 1, 1
  br i1 %flag, label %done, label %other
other:
  br label %done
done:
  %r = phi {i1, [2 x i64]} [%whole, %entry], [{i1 false, [2 x i64] [i64 5, i64 6]}, %other]
  ret {i1, [2 x i64]} %r
}
@exchange = internal alias {i1, [2 x i64]} (i1, i64, i64), ptr @swap

define internal i64 @case.aggregate.result(i64 %a, i64 %b, i64 %c) {
  %flag = trunc i64 %c to i1
  %result = call {i1, [2 x i64]} @exchange(i1 %flag, i64 %a, i64 %b)
  %isFirst = extractvalue {i1, [2 x i64]} %result, 0
  %first = extractvalue {i1, [2 x i64]} %result, 1, 0
  %second = extractvalue {i1, [2 x i64]} %result, 1, 1
  %r = select i1 %isFirst, i64 %first, i64 %second
  ret i64 %r
}
