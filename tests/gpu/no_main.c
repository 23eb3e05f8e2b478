/* `main` is in the library that this program links. */
extern int main(int count, char** words);
