from student_course import challenge, start, work  # noqa: F401
