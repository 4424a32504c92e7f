"""From a school's report cards to its outlook: how well each student will do in each elective."""
