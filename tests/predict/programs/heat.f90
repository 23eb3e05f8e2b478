! Ten sweeps of a stencil over a grid of 1000 by 500.
program heat
  implicit none
  real(8), allocatable :: old(:, :), new(:, :)
  integer :: step
  allocate(old(1000, 500), new(1000, 500))
  call random_number(old)
  new = old
  do step = 1, 5
    call sweep(old, new, size(old, 1), size(old, 2))
    call sweep(new, old, size(old, 1), size(old, 2))
  end do
  print *, sum(old)
end program

subroutine sweep(old, new, rows, columns)
  implicit none
  integer :: rows, columns, i, j
  real(8) :: old(rows, columns), new(rows, columns)
  !$omp parallel do
  do j = 2, columns - 1
    do i = 2, rows - 1
      new(i, j) = 0.25d0 * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
    end do
  end do
end subroutine
