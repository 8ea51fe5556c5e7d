"""How values and calls cross between the judge and the student process. Both ends run this code."""
