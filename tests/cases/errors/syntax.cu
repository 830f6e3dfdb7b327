// expect: check => error "syntax.cu(3)"

int main() { return missing; }
