<!-- Synthetic. -->
<testsuite name="pytest">
  <testcase classname="test_shop" name="test_cart_total"></testcase>
  <testcase classname="test_shop" name="test_checkout"></testcase>
  <testcase classname="test_shop" name="test_search"></testcase>
</testsuite>
